-- One row per definition that any source has named, even if only a board or a run page has.
-- Grain: definition
-- Storage: table
with named as (
    select definition, kernel_id as definition_id, collection from core.kernels
    union
    select definition, definition_id, collection from core.current_definitions
    union
    select definition, definition_id, collection from core.scored_submissions where definition is not null
)

select
    definition,
    min(definition_id) as definition_id,
    min(collection) as collection,
    definition in (select definition from core.retired_kernels) as is_retired
from named
group by definition
