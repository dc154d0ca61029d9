-- One row per kernel, with flags that decide what the feed announces about it.
-- - is_new, if the kernel has just appeared on the list of kernels. Its first results are news.
-- - is_first_read, if the boards of an existing kernel were read for the first time, or live for the first time after
--   files. What they show is not news.
-- - is_waiting, if reads were lost and the kernel has not been read again. Nothing about it is announced until then.
-- - is_followed, if its boards have been read and neither is_first_read nor is_waiting holds. Its ranks are news.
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
        -- The feed announced this kernel's ranks before its reads were lost, so reading it again is no first read.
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
