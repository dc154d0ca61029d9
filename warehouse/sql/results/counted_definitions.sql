-- One row per definition that counts towards the size of a collection, and so in `standings` and `headroom`. It is not
-- retired, and if nothing but submissions name it, one of them is ranked.
-- Grain: definition
-- Storage: table
with ranked as (
    select distinct definition from core.results where is_current
)

select definition, definition_id, collection
from core.known_definitions
where not is_retired and (
    definition_id is not null
    or definition in (select definition from core.current_definitions)
    or definition in (select definition from ranked)
)
