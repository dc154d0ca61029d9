-- One row per case of each sighting of a definition.
select
    definition,
    generate_subscripts(cases, 1) - 1 as case_index,
    unnest(cases, recursive := true),
    version,
    valid_from,
    valid_to,
    document
from staging.definition_versions
