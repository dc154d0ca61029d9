"""What only the report asks. Each query serves many pages."""

from pipeline.queries.lookup import DEFAULT_GPU
from pipeline.queries.manifests import WHY_NO_RESULT
from pipeline.queries.references import COMPARISON_KEY, DIGESTS

RECENT_CHANGES = 20
CHARTED_LEADERS = 5

# A kernel of which only the name is known gets no page.
DEFINITIONS = """
select definition, known.definition_id, known.collection, description, tags, case_count, is_dummy_bound,
    definitions.is_retired, baseline_geomean_ms, if(is_dummy_bound, null, sol_geomean_ms) as sol_geomean_ms,
    operation_digest, workload_digest
from core.known_definitions as known
left join definitions using (definition)
where definitions.definition is not null
    or definition in (select definition from core.scored_submissions union select definition from core.results)
order by known.definition_id, definition
"""

USERS = """
from (select user_id, username from user_names where valid_to is null union select user_id, username from submissions)
order by lower(username), username, user_id
"""

GPU_STACKS = f"""
select gpu, stack_version, max(submitted_at) as last_at from (
    select gpu, stack_version, submitted_at from core.results union all select gpu, stack_version, null from standings
)
group by gpu, stack_version
order by gpu <> '{DEFAULT_GPU}', gpu, stack_order(stack_version) desc, stack_version
"""

# What has since become of the result that set a record or passed somebody, if it no longer counts.
_WITH_FATE = """
left join (
    select submission_id, ineligible_reason as fate, unnest(['record', 'overtake']) as kind from submissions
    where ineligible_reason in ('disqualified', 'retracted', 'withdrawn')
) using (submission_id, kind)
"""

# A result that takes a record or passes several users has a row for each. The overview and the user's own page show
# only the first (is_lead); the others are for the pages of the users who were passed.
_EVENT = "happened_at, story, definition, gpu, stack_version, user_id, username"
LATEST_CHANGES = f"""
with told as (
    select *, if(kind = 'overtake', 'record', kind) as story from changes
    qualify story <> 'record' or row_number() over (
        partition by {_EVENT}, other_user_id, other_username
        order by kind desc
    ) = 1
),
numbered as (
    select *, row_number() over (order by happened_at desc, kind desc, told) as place,
        story <> 'record' or row_number() over (event order by kind desc, told) = 1 as is_lead,
        if(story = 'record' and is_lead, count(*) over event - 1, 0) as also_passed
    from told
    window event as (partition by {_EVENT})
),
concerned as (
    select place, user_id, username from numbered where is_lead
    union select place, other_user_id, other_username from numbered
),
recent as (
    select place from concerned
    qualify row_number() over (partition by user_id, username order by place) <= {RECENT_CHANGES}
    union (select place from numbered where is_lead order by place limit {RECENT_CHANGES})
)
select * from numbered semi join recent using (place) {_WITH_FATE} order by place
"""

ALL_CHANGES = f"""
select * exclude (detail) from changes {_WITH_FATE}
order by happened_at desc, definition, gpu, stack_version, kind desc, rank, username, detail
"""

TOTALS = """
select (select count(*) from submissions) as submissions, (select count(*) from leaderboard) as entries,
    greatest((select max(submitted_at) from leaderboard), (select max(observed_at) from submissions)) as newest_at,
    (select max(read_at) from core.reads) as read_at,
    (select coalesce(list(distinct source order by source), []) from provenance) as sources
"""

# `cause` is what gave a result the record, which may be something that befell the previous holder.
RECORDS = """
select records.*, lead(cause) over timeline as end_cause, ineligible_reason, disqualification_reason
from records
left join submissions using (submission_id)
window timeline as (partition by records.definition, records.gpu, records.stack_version order by happened_at, cause)
order by happened_at, held_until, cause
"""

RESULTS = """
select placings.*, nullif(latency_ms, 0) < sol_geomean_ms as is_below_bound
from placings left join core.bounds using (definition, gpu)
order by submitted_at desc, submission_id desc, definition, gpu, stack_version, rank
"""
SUBMISSION_IDS = "select submission_id from core.scored_submissions order by submission_id"
BOARD_ONLY_COUNTS = """
select definition, count(*) as count from leaderboard where submission_id is null
group by definition order by definition
"""
RUN_MANIFESTS = "select digest, body from manifests where kind = 'BenchmarkRun' and submission_id between ? and ?"
RUN_SETTINGS = "select digest, body from manifests where kind in ('BenchmarkProtocol', 'ExecutionEnvironment')"
WITHOUT_RESULT = f"select submission_id, {WHY_NO_RESULT} as reason from submissions where reason is not null"

_DAILY = """
    list(day - date '0001-01-01' + 1 order by day) as days, list({} order by day) as figures,
    list(is_complete order by day) as are_complete
"""
# Everybody's overall rank, and the scores of today's leaders in each collection.
STANDINGS_OVER_TIME = f"""
with leaders as (
    select collection, gpu, stack_version, user_id, username, rank as current_rank
    from standings where rank <= {CHARTED_LEADERS}
)
select history.collection, history.gpu, history.stack_version, history.user_id, history.username, current_rank,
    {_DAILY.format("sol_score")}, list(rank order by day) as ranks
from standings_history as history
left join leaders
    on history.collection = leaders.collection and history.gpu = leaders.gpu
    and history.stack_version = leaders.stack_version
    and history.user_id is not distinct from leaders.user_id and history.username is not distinct from leaders.username
where history.collection = 'all' or current_rank is not null
group by all
order by current_rank
"""
PROGRESS = f"""
with means as (
    select collection, gpu, stack_version, day, geomean(times_the_bound) as times_the_bound,
        bool_and(is_complete) as is_complete
    from daily_progress anti join (from core.missing_kernels where is_retired) using (definition)
    where times_the_bound > 0 and collection is not null
    group by all
)
select collection, gpu, stack_version, {_DAILY.format("round(times_the_bound, 6)")} from means group by all
"""

# Whatever `show` takes for one submission.
OWN_REFERENCES = f"""
with named as (
    select submission_id::varchar as reference, 'submission' as kind, submission_id from core.scored_submissions
    union select run_id, 'run id', submission_id from core.checked_claims where not is_refuted and run_id is not null
    union select digest, kind, submission_id from {DIGESTS} where submission_id is not null and digest is not null
)
select replace(reference, 'sha256:', '') as reference, submission_id, user_id, username, definition,
    if(kind = 'BenchmarkRun' and reference <> coalesce(run_digest, ''), 'earlier run', kind) as kind
from named inner join submissions using (submission_id)
order by reference, submission_id
"""
# A digest that results share, with the definition and the GPU and stack if they share those too.
SHARED_REFERENCES = f"""
with used as (
    select definition, gpu, stack_version,
        unnest([operation_digest, workload_digest, protocol_digest, environment_digest, comparison_key]) as digest
    from submissions
    union select definition, null, null, unnest([operation_digest, workload_digest]) from definitions
    union select definition, gpu, stack_version, claims.comparison_key
    from core.checked_claims as claims inner join submissions using (submission_id)
    where not is_refuted and submissions.comparison_key is null
)
select replace(digest, 'sha256:', '') as reference, kind,
    if(kind in ('BenchmarkProtocol', 'ExecutionEnvironment'), null, min(definition)) as definition,
    if(kind in ('{COMPARISON_KEY}', 'BenchmarkProtocol', 'ExecutionEnvironment'), min([gpu, stack_version]), null)
        as stack
from used inner join (select distinct digest, kind from {DIGESTS} where submission_id is null) using (digest)
group by digest, kind
order by reference
"""

FIRST_READ = """
select coalesce(arg_min(job_id, read_id), '') as job_id, coalesce(arg_min(read_at, read_id), '1970-01-01') as read_at
from core.reads
"""
DOUBTS = "select definition, gpu, stack_version, unnest(doubts, recursive := true) from core.doubts order by all"
CASES = "from cases order by case_index"
BOUNDS = "from core.bounds"
FORMER_NAMES = "from user_names where valid_to is not null order by valid_from, username"
PRIVATE_SUBMISSIONS = "from submissions where is_private order by submission_id desc"
