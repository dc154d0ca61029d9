-- One row per case of each observation of a definition.
-- Grain: definition, case_index, version
-- Storage: temporary
select
    definition,
    generate_subscripts(cases, 1) - 1 as case_index,
    unnest(cases, recursive := true),
    version,
    valid_from,
    valid_to,
    document
from temp.definition_versions
