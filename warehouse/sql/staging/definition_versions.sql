-- One row per sighting of a definition. NVIDIA's word outranks a republisher's, whose sightings then drop out.
select
    kernels.kernel_id,
    coalesce(kernels.definition, definitions.name) as definition,
    kernels.collection,
    definitions.* exclude (kernel_id, collection),
    versions.* exclude (content_id),
    reads.source,
    reads.document
from staging.versions
inner join facts.definitions using (content_id)
inner join core.reads using (read_id)
left join staging.kernel_aliases on definitions.name = kernel_aliases.name
left join core.kernels on coalesce(definitions.kernel_id, kernel_aliases.kernel_id) = kernels.kernel_id
qualify rank() over (
    partition by coalesce(kernels.definition, definitions.name) order by definitions.kernel_id is null, versions.subject
) = 1
