-- One row per recorded read of a definition (a benchmark problem). A copy from another site has
-- no kernel id, and is used only if the definition has never been read from NVIDIA.
-- Grain: definition, version
-- Storage: temporary
select
    kernels.kernel_id,
    coalesce(kernels.definition, definitions.name) as definition,
    kernels.collection,
    definitions.* exclude (kernel_id, collections),
    versions.* exclude (content_id),
    reads.source,
    reads.document
from temp.subject_versions as versions
inner join facts.definitions using (content_id)
inner join core.reads using (read_id)
left join temp.kernel_aliases on definitions.name = kernel_aliases.name
left join core.kernels on coalesce(definitions.kernel_id, kernel_aliases.kernel_id) = kernels.kernel_id
qualify rank() over (
    partition by coalesce(kernels.definition, definitions.name) order by definitions.kernel_id is null, versions.subject
) = 1
