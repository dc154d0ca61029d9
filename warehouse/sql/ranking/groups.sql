-- One row per group, which is what one board ranks: a definition (kernel), a GPU and a stack (evaluation software).
-- Each definition gets every pair of GPU and stack seen anywhere, even if it has no result there. is_never_run says
-- that the definition is not benchmarked on this GPU, so its board is known to be empty without being fetched.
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
    group_id_of(definition, gpu, stack_version) as group_id,
    last_result_at,
    coalesce(last_result_at is null and len(gpus) > 0 and not list_contains(gpus, gpu), false) as is_never_run
from core.known_definitions
cross join gpu_stacks
left join core.current_definitions using (definition)
left join last_results using (definition, gpu, stack_version)
