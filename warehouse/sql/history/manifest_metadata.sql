-- The metadata (such as name and title) for each manifest, a JSON description of a kernel's operation or test cases.
-- A manifest's digest (hash) leaves out the metadata, so kernel definitions with different metadata can share a digest.
-- The metadata is then taken from a current definition if possible, and next from NVIDIA's rather than another site's.
-- Grain: digest
-- Storage: table
with described as (
    select content_id, kernel_id, operation_digest as digest, operation_metadata as metadata from facts.definitions
    union all
    select content_id, kernel_id, workload_digest, workload_metadata from facts.definitions
),

in_use as (
    select content_id, true as is_current from temp.definition_versions where valid_to is null
)

select digest, arg_min(metadata, (is_current is null, kernel_id is null, metadata)) as metadata
from described
left join in_use using (content_id)
group by digest
