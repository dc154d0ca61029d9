-- One row per definition (kernel) that any source has named. is_counted says that it counts toward users' overall
-- scores. It is false if the site no longer lists the kernel (is_retired), or only unrankable submissions name it.
-- Grain: definition
-- Storage: table
with named as (
    select definition, kernel_id as definition_id, collection, true as is_real from core.kernels
    union
    select definition, definition_id, collection, true from core.current_definitions
    union
    select definition, definition_id, collection, ineligible_reason is null from temp.current_submissions
    where definition is not null
)

select
    definition,
    min(definition_id) as definition_id,
    min(collection) as collection,
    coalesce(bool_or(missing.is_retired), false) as is_retired,
    bool_or(is_real) and not coalesce(bool_or(missing.is_retired), false) as is_counted
from named
left join core.missing_kernels as missing using (definition)
group by definition
