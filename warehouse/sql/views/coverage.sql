-- One row per kernel, GPU and stack (evaluator version): how much of its ranking comes from NVIDIA's list of
-- submissions rather than from NVIDIA's boards alone, and whether the ranking is known for certain.
-- Grain: definition, gpu, stack_version
-- Storage: view
-- submission_count: Its submissions, in any state.
-- entrant_count: Its rows in `leaderboard`.
-- board_only_count: How many of those are known only from a board, and so have no submission id.
-- board_only_share: board_only_count over entrant_count; null without entrants.
-- complete_since: Since when its board has been known for certain; the time of its first submission if it always was. Null if it is not certain now.
-- incomplete_reason: Why the ranking is uncertain now, as one or more of: closed (the board has answered 404 for a day), disputed (NVIDIA's board differs from ours), lost_reads (archived data was lost, and the kernel was not read since), not_read (the board or some submissions have not been read), unconfirmed (the board's latest replies look wrong, or the kernel is missing from the site).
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
        when not is_complete(doubts, null, null) then null
        when len(doubts) > 0 then list_max([doubt.ends_at for doubt in doubts])
        else coalesce(least(listed.first_at, first_results.first_at), (select min(read_at) from core.reads))
    end as complete_since,
    is_complete(doubts, null, null) as is_complete,
    nullif(array_to_string(
        list_sort(list_distinct([doubt.reason for doubt in doubts if doubt.ends_at = 'infinity'::timestamp])), ', '
    ), '') as incomplete_reason
from listed
full join first_results using (definition, gpu, stack_version)
left join ranked using (definition, gpu, stack_version)
left join core.doubts using (definition, gpu, stack_version)
