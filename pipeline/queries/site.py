"""What only the report asks. Each query is run once, for all pages."""

from pipeline.queries.lookup import DEFAULT_GPU

RECENT_CHANGES = 60
RECENT_CHANGES_PER_USER = 20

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

# A result that takes a record or passes several users has a row for each. The overview and the user's own page show
# only the first (is_lead); the others are for the pages of the users who were passed.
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
    (select coalesce(list(distinct source order by source), []) from provenance) as sources
"""

RECORDS = "from records order by happened_at, held_until, cause"
CASES = "from cases order by case_index"
BOUNDS = "from core.bounds"
FORMER_NAMES = "from user_names where valid_to is not null order by valid_from, username"
PRIVATE_SUBMISSIONS = "from submissions where is_private order by submission_id desc"
