-- One row per group (definition, GPU and stack): how much of its ranking the listed submissions account for.
-- Grain: definition, gpu, stack_version
-- Storage: view
-- submission_count: Its submissions, in any state.
-- entrant_count: Its rows in `leaderboard`.
-- board_only_count: How many of those are known only from a board, and so have no submission id and no digests.
-- board_only_share: board_only_count over entrant_count; null without entrants.
with listed as (
    select definition, gpu, stack_version, count(*) as submission_count
    from core.scored_submissions
    where definition is not null
    group by definition, gpu, stack_version
),

ranked as (
    select definition, gpu, stack_version, count(*) as entrants, count(*) - count(submission_id) as board_only
    from core.current_ranks
    group by definition, gpu, stack_version
)

select
    definition,
    gpu,
    stack_version,
    coalesce(submission_count, 0) as submission_count,
    coalesce(entrants, 0) as entrant_count,
    coalesce(board_only, 0) as board_only_count,
    board_only / entrants as board_only_share
from listed
full join ranked using (definition, gpu, stack_version)
