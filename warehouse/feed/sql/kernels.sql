-- Every kernel in a warehouse, with the latencies that score 1 and 0.5, and when its boards last changed. read_level is
-- 0 if none of its boards has been read, 1 if they were read only from files, and 2 if any was read from the API.
-- Grain: definition_id
with board_reads as (
    select name as definition, max(if(origin = 'live', 2, 1)) as read_level, max(valid_from) as last_board_at
    from {warehouse}.core.boards
    where scope = 'kernel'
    group by name
),

case_lists as (
    select definition, list(sol_ms order by case_index) as sol_ms, list(baseline_ms order by case_index) as baseline_ms
    from {warehouse}.core.current_cases
    group by definition
)

select
    kernel_id as definition_id, definition, collection, collections, is_listed, coalesce(read_level, 0) as read_level,
    last_board_at, sol_ms, baseline_ms
from {warehouse}.core.kernels
left join board_reads using (definition)
left join case_lists using (definition)
