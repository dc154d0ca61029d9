-- One row per definition and each GPU and stack met anywhere, whether or not the group has a result or a board.
-- is_never_run marks a GPU that the definition is not benchmarked on, whose board is empty without being read.
-- Grain: definition, gpu, stack_version
-- Storage: temporary
with gpu_stacks as (
    select gpu, stack_version from temp.current_submissions
    union
    select gpu, stack_version from core.boards
),

last_results as (
    select definition, gpu, stack_version, max(submitted_at) as last_result_at from temp.latest_reads group by all
)

select
    definition,
    gpu,
    stack_version,
    hash(definition, gpu, stack_version) as group_id,
    last_result_at,
    coalesce(last_result_at is null and len(gpus) > 0 and not list_contains(gpus, gpu), false) as is_never_run
from core.known_definitions
cross join gpu_stacks
left join core.current_definitions using (definition)
left join last_results using (definition, gpu, stack_version)
