-- One row per result that has ever counted, from a submission or from a board alone, set against the boards. It is
-- contradicted if a board should show it, or something better by its user, and does not. Only a live board can
-- contradict a submission.
with latest as (
    select group_id, name as definition, gpu, stack_version from core.boards where scope = 'kernel' and valid_to is null
),

live as (
    select group_id, content_id as board_id, unread_users, valid_from as read_at
    from core.boards
    where scope = 'kernel' and origin = 'live'
    qualify version = max(version) over (partition by group_id)
),

live_entries as (
    select group_id, user_id, sol_score from live inner join facts.board_rows on live.board_id = board_rows.content_id
),

entries as (
    select group_id, user_id, sol_score, latency_ms, submitted_at from staging.board_results where is_on_latest
),

listed as (
    select
        submissions.definition,
        submissions.gpu,
        submissions.stack_version,
        group_id,
        entrant,
        user_id,
        username,
        submission_id,
        submissions.sol_score,
        submissions.latency_ms,
        recomputed_sol_score,
        score_method,
        recomputed_speedup,
        fast_1_count,
        fast_1_total,
        is_below_bound,
        collection,
        reads.document,
        case
            when entries.sol_score = submissions.sol_score and entries.latency_ms = submissions.latency_ms
                then if(entries.submitted_at = submissions.submitted_at, 2, 1)
            else 0
        end as board_match,
        coalesce(submissions.submitted_at, if(board_match > 0, entries.submitted_at, null), observed_at) as submitted_at,
        least(disqualified_since, withdrawn_since, if(flaw is null, null, last_ranked.valid_to)) as ended_at,
        case
            when ineligible_reason = 'disqualified' and ended_at = disqualified_since then 'disqualification'
            when ineligible_reason is not null then 'withdrawal'
        end as end_cause,
        coalesce(
            ineligible_reason is null
            and speaks_for(live.unread_users, user_id, live_entries.sol_score is not null)
            and coalesce(submissions.submitted_at, observed_at) < live.read_at
            and (live_since is null or live_since <= live.read_at)
            and submissions.sol_score > coalesce(greatest(live_entries.sol_score, entries.sol_score), -1),
            false
        ) as is_contradicted,
        -- The board has this very result under a lower score, which the listing has yet to show.
        is_contradicted and entries.submitted_at = submissions.submitted_at and entries.latency_ms = submissions.latency_ms
            as is_rescored,
        ineligible_reason is null and not is_contradicted as is_current
    from (
        select * replace (
            if(flaw is null, sol_score, last_ranked.sol_score) as sol_score,
            if(flaw is null, latency_ms, last_ranked.latency_ms) as latency_ms
        )
        from core.scored_submissions
        where flaw is distinct from 'private'
    ) as submissions
    inner join (select read_id, document from core.reads) as reads using (read_id)
    left join live using (group_id)
    left join live_entries using (group_id, user_id)
    left join entries using (group_id, user_id)
    where submissions.sol_score is not null
),

unlisted as (
    select
        latest.definition,
        latest.gpu,
        latest.stack_version,
        group_id,
        user_id as entrant,
        user_id,
        user_names.username,
        shown.sol_score,
        shown.latency_ms,
        plain_estimate(shown.latency_ms, bounds.baseline_geomean_ms, bounds.sol_geomean_ms) as recomputed_sol_score,
        if(recomputed_sol_score is null, null, 'estimate') as score_method,
        speedup(shown.latency_ms, bounds.baseline_geomean_ms) as recomputed_speedup,
        shown.fast_1_count,
        shown.fast_1_total,
        nullif(shown.latency_ms, 0) < bounds.sol_geomean_ms as is_below_bound,
        kernels.collection,
        shown.document,
        if(shown.is_on_latest, 2, 0) as board_match,
        coalesce(shown.submitted_at, shown.first_read_at) as submitted_at,
        entries.sol_score is null or shown.sol_score > entries.sol_score as is_contradicted,
        shown.is_on_latest as is_current
    from staging.board_only_results as shown
    inner join latest using (group_id)
    inner join core.kernels using (definition)
    inner join (select user_id, username from core.user_names where valid_to is null) as user_names using (user_id)
    left join core.bounds using (definition, gpu)
    left join entries using (group_id, user_id)
)

select row_number() over () as result_id, *
from (select * from listed union all by name select * from unlisted)
