"""The queries behind the report. Each is run once, for all pages."""

RECENT_CHANGES = 60
RECENT_CHANGES_PER_USER = 20

DEFINITIONS = """
with met as (
    select definition, definition_id, collection from definitions
    union select definition, definition_id, collection from submissions
    union select definition, kernel_id, collection from core.kernels semi join core.results using (definition)
)
select definition, met.definition_id, met.collection, description, tags, case_count, is_dummy_bound, is_retired,
    baseline_geomean_ms, if(is_dummy_bound, null, sol_geomean_ms) as sol_geomean_ms, operation_digest, workload_digest
from (select definition, min(columns(* exclude definition)) from met group by definition) as met
left join definitions using (definition)
where definition is not null
order by met.definition_id, definition
"""

USERS = """
from (select user_id, username from user_names where valid_to is null union select user_id, username from submissions)
order by lower(username), username, user_id
"""

SETTINGS = """
select gpu, stack_version, max(submitted_at) as last_at from (
    select gpu, stack_version, submitted_at from core.results union all select gpu, stack_version, null from standings
)
group by gpu, stack_version
order by gpu <> 'B200', gpu, stack_order(stack_version) desc, stack_version
"""

ENTRIES = """
select definition, gpu, stack_version, rank, published_rank, user_id, username, submission_id, latency_ms,
    published_sol_score, recomputed_sol_score, score_method, recomputed_speedup, fast_1_count, fast_1_total,
    is_below_bound, submitted_at, collection, published_rank <> rank as is_rank_disputed,
    count(*) over board as entrants, max(published_sol_score) over board - published_sol_score as behind
from leaderboard
window board as (partition by definition, gpu, stack_version)
order by definition, rank
"""

STANDINGS = """
select *, count(rank) over (partition by collection, gpu, stack_version) as entrants
from standings
order by rank, published_rank, user_id, username
"""

# A result that passes several users is told once, in its lead row; each of the others is only for the user passed.
_EVENT = "happened_at, story, definition, gpu, stack_version, user_id, username"
CHANGES = f"""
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
    qualify row_number() over (partition by user_id, username order by place) <= {RECENT_CHANGES_PER_USER}
    union (select place from numbered where is_lead order by place limit {RECENT_CHANGES})
)
select * from numbered semi join recent using (place) order by place
"""

TOTALS = """
select (select count(*) from submissions) as submissions, (select count(*) from leaderboard) as entries,
    greatest((select max(submitted_at) from leaderboard), (select max(observed_at) from submissions)) as newest_at,
    (select count(*) > 0 from provenance where source = 'kernelindex') as has_republished
"""
