"""SQL that only the HTML report uses. Each query fetches the data for many pages at once.

A definition is one kernel of the benchmark, and its bounds are the latencies that would score 1. A stack is a version
of the evaluation software. A record is first place on a definition. A digest is a hash of a run or of a part of it.
"""

from pipeline.queries.lookup import DEFAULT_GPU
from pipeline.queries.manifests import WHY_NO_RESULT
from pipeline.queries.references import COMPARISON_KEY, DIGESTS

CHARTED_LEADERS = 5

# The kernels that get a page. A kernel is left out if we know only its name: no definition, submission or result.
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

# If a result takes first place and passes users A and B, the view `changes` has a `record` row and two `overtake` rows.
# All three get the same change_number, with the record first. A page shows one row, which names one passed user, and
# also_passed counts the rest: here 1. removed_as is set if the result was later disqualified, retracted or withdrawn.
CHANGES = """
with numbered as (
    select * exclude (detail), dense_rank() over (
        order by happened_at desc, definition, gpu, stack_version, if(kind = 'overtake', 'record', kind) desc, user_id,
            username, if(kind in ('record', 'overtake'), null, detail)
    ) as change_number
    from changes
),
passed as (
    select change_number, count(distinct (other_user_id, other_username)) - 1 as also_passed from numbered group by all
),
removals as (
    select submission_id, ineligible_reason as removed_as, unnest(['record', 'overtake']) as kind from submissions
    where ineligible_reason in ('disqualified', 'retracted', 'withdrawn')
)
select * from numbered inner join passed using (change_number) left join removals using (submission_id, kind)
order by change_number, kind desc, other_username, other_user_id, detail_parts
"""
CHANGE_KINDS = "select distinct kind from changes order by kind"

# The moments after which a definition's scores cannot be compared with earlier scores: its bounds moved, or NVIDIA
# rescored its results. Moved bounds apply to every GPU and stack, so those columns are null.
SCALE_CHANGES = """
select definition, null as gpu, null as stack_version, happened_at, detail from changes where kind = 'bound_moved'
union all
select definition, gpu, stack_version, happened_at, null
from core.rescored_top_10 inner join core.doubts using (group_id)
order by happened_at desc, gpu, stack_version, detail
"""

TOTALS = """
select (select count(*) from submissions) as submissions, (select count(*) from leaderboard) as entries,
    greatest((select max(submitted_at) from leaderboard), (select max(observed_at) from submissions)) as newest_at,
    (select max(read_at) from core.reads) as read_at,
    (select coalesce(list(distinct source order by source), []) from provenance) as sources
"""

# `cause` is why a result became the record: it was new, or the previous record was disqualified or withdrawn. So the
# next record's cause says why this record ended.
RECORDS = """
select records.*, lead(cause) over in_order as end_cause, ineligible_reason, disqualification_reason
from records
left join submissions using (submission_id)
window in_order as (partition by records.definition, records.gpu, records.stack_version order by happened_at, cause)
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
# Daily scores and ranks in the collection $1: of today's leaders, or of every user if $1 is `all`. It runs once for
# each collection, because a single query for all of them takes three times the memory.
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
where history.collection = $1 and ($1 = 'all' or current_rank is not null)
group by all
order by current_rank
"""
# For each label (a collection, an operation or a precision), a daily series of how far the fastest results are from the
# speed-of-light bound. Only labels with a figure for the last day are kept, the nearest to the bound first.
PROGRESS = f"""
select gpu, stack_version, label_kind, label, {_DAILY.format("times_the_bound")},
    arg_max(definition_count, day) as definition_count, arg_max(speedup, day) as speedup
from frontier
where label_kind in ('all', 'collection', 'operation', 'precision') and times_the_bound is not null
group by all
having max(day) = (select max(day) from core.days)
order by figures[-1], label
"""
LABELS = "from definition_labels order by all"

# For the search: every id, run id and digest that names a single submission, as `pipeline show` accepts them.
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
# For the search: the digests that many results share. `definition` is set for the kinds of digest that belong to one
# definition, and `stack` for the kinds that belong to one GPU and stack.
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


def jobs_with_news(count: int) -> str:
    """SQL for all events of the last `count` jobs that have any event for the Atom file (is_news), newest job first."""
    return f"""
    with events as not materialized (
        select *, kind <> 'personal_best' and (kind <> 'rank_changed' or least(rank, previous_rank) <= 10) as is_news
        from feed
    ),
    jobs as (
        select job_id, max(cursor) as last_cursor from events where is_news
        group by job_id order by last_cursor desc limit {count}
    )
    select * from events inner join jobs using (job_id) order by last_cursor desc, cursor
    """
