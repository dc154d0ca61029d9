-- One row per operation or suite manifest. Definitions with one signature share its digest; a current definition
-- from the API describes it in preference to any other.
with described as (
    select content_id, kernel_id, operation_digest as digest, operation_metadata as metadata from facts.definitions
    union all
    select content_id, kernel_id, workload_digest, workload_metadata from facts.definitions
)

select digest, arg_min(metadata, (is_current is null, kernel_id is null, metadata)) as metadata
from described
left join (select content_id, true as is_current from staging.definition_versions where valid_to is null)
    using (content_id)
group by digest
