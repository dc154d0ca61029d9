-- One row per kernel, with flags that decide which events about it are announced (added to the feed).
-- - is_new means that the kernel has just appeared on the site's list of kernels. Its first results are announced.
-- - is_first_read means that the boards (rankings) of an existing kernel were read for the first time, or for the first
--   time from the API instead of files. What they show is old, and is not announced.
-- - is_waiting means that stored API replies were lost. Nothing is announced until the kernel has been read again.
-- - is_followed means that its boards have been read, and neither is_first_read nor is_waiting is set. Its rank changes
--   are announced.
-- Grain: definition_id
with compared as (
    select
        latest.*,
        earlier.collections as earlier_collections,
        earlier.last_board_at as earlier_board_at,
        earlier.sol_ms as earlier_sol_ms,
        earlier.baseline_ms as earlier_baseline_ms,
        coalesce(earlier.read_level, 0) as earlier_read_level,
        latest.is_listed and earlier.is_listed is not true and exists (select * from previous_kernels where is_listed)
            as is_newly_listed,
        latest.definition in (select definition from core.kernels_to_reread) as is_waiting,
        definition_id in (select definition_id from facts.feed_events where kind = 'new_definition') as is_announced,
        -- Whether the kernel's ranks were announced before its replies were lost. If so, is_first_read is false.
        definition_id in (select definition_id from announced_ranks where preference = 1 and definition_id is not null) as has_announced_ranks
    from new_kernels as latest
    left join previous_kernels as earlier using (definition_id)
)

select
    *,
    is_newly_listed and earlier_read_level = 0 and not is_announced as is_new,
    read_level > earlier_read_level and not (is_new or is_announced or has_announced_ranks) as is_first_read,
    read_level > 0 and not is_first_read and not is_waiting as is_followed
from compared
