-- The metadata for each manifest (JSON description) of a kernel's operation or suite of cases. The digest does not hash
-- the metadata, so several definitions can share a digest. Current definitions are preferred, then NVIDIA's own.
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
