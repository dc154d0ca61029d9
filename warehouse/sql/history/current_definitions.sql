-- One row per definition (a kernel of the benchmark), as last read.
-- Grain: definition
-- Storage: table
select
    kernel_id as definition_id,
    definition,
    collection,
    family,
    description,
    tags,
    gpus,
    len(cases) as case_count,
    list_geomean([shape.baseline_ms for shape in cases]) as baseline_geomean_ms,
    list_geomean([shape.sol_ms for shape in cases]) as sol_geomean_ms,
    is_dummy_bound,
    definition in (select definition from core.missing_kernels where is_retired) as is_retired,
    operation_digest,
    workload_digest,
    source,
    document,
    [tag[7:] for tag in tags if starts_with(tag, 'model:')][1] as model,
    dtypes
from temp.definition_versions
where valid_to is null
order by definition_id, definition
