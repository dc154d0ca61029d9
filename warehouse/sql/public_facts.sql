-- Selects the data that anybody could have read from the site. `published` is the whole warehouse. Each table of its
-- schema `facts` that has anything to share gets a view or table of the same name in `shared`. Rows that only the
-- operator could read were marked is_private when they were loaded. These rules remove them and what derives from them.

-- A submission that is private now is left out with all its versions, even those that were public when they were read.
create table shared.hidden_ids as
with last_public_reads as (
    select submission_id, max(read_at) as read_at
    from published.facts.submission_observations
    inner join published.facts.reads using (read_id)
    where origin <> 'undated' and not is_private and not is_withdrawn
    group by submission_id
)

select submission_id from published.core.scored_submissions where is_private
union
select unnest(getvariable('later_hidden_ids')) -- An export of a past state also hides what is private today.
union
select submission_id
from published.facts.made_private
left join last_public_reads using (submission_id)
where read_at is null or read_at < noted_at;

create view shared.submission_observations as
select * from published.facts.submission_observations anti join shared.hidden_ids using (submission_id)
where not is_private;

create table shared.submissions as
select * from published.facts.submissions semi join shared.submission_observations using (content_id);

create view shared.runs as select * from published.facts.runs semi join shared.submissions using (content_id);

create view shared.republished_claims as
select * from published.facts.republished_claims semi join shared.submissions using (content_id);

create table shared.digests as
select unnest([operation_digest, workload_digest]) as digest from published.facts.definitions
union
select unnest([implementation_digest, protocol_digest, environment_digest, run_digest])
from (select * from shared.runs union all by name select * from shared.republished_claims);

create view shared.manifests as select * from published.facts.manifests semi join shared.digests using (digest);

-- The rows of boards (published rankings) that would reveal a hidden submission. Old boards of its kernel still show
-- it, and old boards of collections (whose rows have no latency) count it in its user's total.
create table shared.hidden_rows as
with public_again as (
    select result_id from published.core.results where is_current or submission_id is null
),

on_kernel_boards as (
    select row_id, user_id
    from published.core.shown_results
    semi join shared.hidden_ids using (submission_id)
    anti join public_again using (result_id)
),

on_latest_boards as (
    select unnest(row_ids) as row_id
    from published.facts.boards
    semi join (select * from published.core.boards where valid_to is null) using (content_id)
)

select row_id from on_kernel_boards
union
select row_id from published.facts.board_rows where content_id in (select unnest(getvariable('later_hidden_rows')))
union
select row_id
from published.facts.board_rows
where latency_ms is null
    and user_id in (select user_id from on_kernel_boards)
    and (row_id not in (select row_id from on_latest_boards) or user_id not in (
        select user_id from published.core.results where is_current and user_id is not null
    ));

create view shared.board_rows as select * from published.facts.board_rows anti join shared.hidden_rows using (row_id);

-- A board that has lost a hidden row must not look complete. So it gets a null in unread_users, which means that the
-- row of some unknown user is missing.
create table shared.boards as
with hidden as (
    select coalesce(list(row_id), []) as hidden_row_ids from shared.hidden_rows
),

-- The stacks (versions of NVIDIA's evaluator) that only private submissions name. Older archives hold empty boards that
-- were requested for these stacks, and sharing the boards would reveal the names.
private_stacks as (
    select stack_version from published.facts.submissions where is_private
    except select stack_version from shared.submissions
    except select stack_version from published.facts.boards where row_count > 0
    except select unnest(getvariable('known_stacks'))
)

select boards.* replace (
    if(list_has_any(row_ids, hidden_row_ids), list_append(unread_users, null), unread_users) as unread_users
)
from published.facts.boards
cross join hidden
anti join private_stacks using (stack_version);

create view shared.board_references as
select * from published.facts.board_references semi join shared.boards using (content_id);

create view shared.observations as
select *
from published.facts.observations
where kind <> 'case results' and (kind <> 'board' or content_id in (select content_id from shared.boards));

create view shared.listing_spans as select * from published.facts.listing_spans where not is_private;

create view shared.drift as select * from published.facts.drift where not is_private;

create view shared.quarantine as
select * from published.facts.quarantine anti join shared.hidden_ids using (submission_id) where not is_private;

create table shared.reads as
select * replace (public_location as location)
from published.facts.reads
where read_id in (
    select read_id from shared.observations
    union all select read_id from shared.submission_observations
    union all select read_id from shared.listing_spans
    union all select read_id from shared.drift
    union all select read_id from shared.quarantine
);

-- Documents' sizes and jobs' counts and outcomes would hint at private rows, and a job's message may quote such a row.
create view shared.documents as select distinct document from shared.reads;

create view shared.jobs as
select job_id, command, started_at, finished_at from published.facts.jobs where command in ('ingest', 'backfill');

create view shared.notes as
select * replace (if(run_digest in (select digest from shared.digests), run_digest, null) as run_digest)
from published.facts.notes
semi join shared.submissions using (submission_id)
where getvariable('include_notes');

-- Each kind of event has its own rule for when it may be shared, in warehouse/feed/kinds.py. In a shared event, a
-- hidden submission's id and score are set to null, and a username that was read only in private is replaced by the
-- user's public name. The events of a user with no public row are left out.
create table shared.feed_events as
with names as (
    select user_id, username from shared.submission_observations inner join shared.submissions using (content_id)
    where username is not null
    union
    select user_id, username from shared.board_rows
),

users as (
    select user_id, list(username order by version desc nulls last, username) as public_names
    from names
    left join published.core.name_periods using (user_id, username)
    group by user_id
),

-- The users and scores of hidden board rows. These users' totals in the standings included a hidden score, so the score
-- is also removed from their events about standings, which have no definition.
once_shown as (
    select user_id, sol_score from published.facts.board_rows semi join shared.hidden_rows using (row_id)
),

judged as (
    select
        events.*,
        coalesce(submission_id in (select submission_id from shared.submissions), submission_id is null) as is_submission_public,
        (
            submission_id in (select submission_id from shared.hidden_ids)
            or (submission_id is null and (events.user_id, sol_score) in (select (user_id, sol_score) from once_shown))
            or (definition is null and events.user_id in (select user_id from once_shown))
        ) is not true as is_score_public,
        caused_by_user_id is null or mover.user_id is not null as is_cause_public,
        own.public_names,
        mover.public_names as mover_names
    from published.facts.feed_events as events
    left join users as own on events.user_id = own.user_id
    left join users as mover on caused_by_user_id = mover.user_id
    where events.user_id is null or own.user_id is not null
)

select * exclude (is_submission_public, is_score_public, is_cause_public, public_names, mover_names) replace (
    if(is_submission_public, submission_id, null) as submission_id,
    if(is_score_public, sol_score, null) as sol_score,
    if(is_score_public, is_below_bound, null) as is_below_bound,
    if(user_id is null or username in public_names, username, public_names[1]) as username,
    if(is_cause_public, is_passed_below_bound, null) as is_passed_below_bound,
    if(is_cause_public, caused_by_user_id, null) as caused_by_user_id,
    if(caused_by_user_id is null or caused_by_username in mover_names, caused_by_username, mover_names[1]) as caused_by_username
)
from judged
where published.main.is_shareable(
    kind, is_submission_public, is_score_public, username in public_names and previous_username in public_names
);

create view shared.feed_batches as
select batch_id, job_id, seen_at from published.facts.feed_batches semi join shared.feed_events using (batch_id);

create view shared.about as select snapshot, version from published.facts.about;

-- These tables hold only what the site shows to everybody.
create view shared.kernels as select * from published.facts.kernels;
create view shared.id_lists as select * from published.facts.id_lists;
create view shared.losses as select * from published.facts.losses;
create view shared.collections as select * from published.facts.collections;
create view shared.definitions as select * from published.facts.definitions;
