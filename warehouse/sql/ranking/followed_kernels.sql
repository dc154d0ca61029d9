-- One row per kernel, with what the feed may say of it in this build. What a first read of its boards shows is not
-- news, and nor is a first live read after files, unless the kernel itself is new on a list that we had read before.
-- Grain: definition_id
-- Storage: temporary
with earlier as (
    select * from temp.previous_state where subject = 'kernel'
),

compared as (
    select
        latest.definition_id,
        latest.definition,
        latest.collection,
        coalesce(latest.state = 'listed', false)
            and earlier.state is null
            and coalesce(earlier.read_level, 0) = 0
            and announced.definition_id is null
            and exists (select * from earlier where state = 'listed') as is_new,
        latest.read_level > coalesce(earlier.read_level, 0) and announced.definition_id is null as is_better_read,
        latest.read_level > 0 as has_boards,
        earlier.happened_at as last_board_at,
        [latest.sol_ms[position] / nullif(ms, 0) - 1 for ms, position in earlier.sol_ms] as bound_changes,
        [latest.baseline_ms[position] / nullif(ms, 0) - 1 for ms, position in earlier.baseline_ms] as baseline_changes
    from core.feed_state as latest
    left join earlier on latest.definition_id = earlier.definition_id
    left join temp.announced_kernels as announced on latest.definition_id = announced.definition_id
    where latest.subject = 'kernel'
)

select
    * exclude (is_better_read, has_boards),
    is_better_read and not is_new as is_first_read,
    has_boards and not is_first_read as is_followed
from compared
