-- One row per group (definition, GPU and stack): how much of its ranking the listed submissions account for.
-- Grain: definition, gpu, stack_version
-- Storage: view
-- submission_count: Its submissions, in any state.
-- entrant_count: Its rows in `leaderboard`.
-- board_only_count: How many of those are known only from a board, and so have no submission id and no digests.
-- board_only_share: board_only_count over entrant_count; null without entrants.
-- complete_since: From when on its board is known for certain, if always then its first submission; null if it is not.
with listed as (
    select definition, gpu, stack_version, count(*) as submission_count, min(submitted_at) as first_at
    from core.scored_submissions
    where definition is not null
    group by definition, gpu, stack_version
),

ranked as (
    select definition, gpu, stack_version, count(*) as entrants, count(*) - count(submission_id) as board_only
    from core.current_ranks
    group by definition, gpu, stack_version
),

first_results as (
    select definition, gpu, stack_version, min(submitted_at) as first_at from core.results group by all
)

select
    definition,
    gpu,
    stack_version,
    coalesce(submission_count, 0) as submission_count,
    coalesce(entrants, 0) as entrant_count,
    coalesce(board_only, 0) as board_only_count,
    board_only / entrants as board_only_share,
    case
        when complete_from = '-infinity'
            then coalesce(least(listed.first_at, first_results.first_at), (select min(read_at) from core.reads))
        else complete_from
    end as complete_since
from listed
full join ranked using (definition, gpu, stack_version)
left join first_results using (definition, gpu, stack_version)
left join (select * from core.complete_spans where complete_until is null) using (definition, gpu, stack_version)
