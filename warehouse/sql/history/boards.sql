-- One row per recorded read of a kernel's or collection's board, valid until the next. An empty board from a file is
-- left out if an earlier version had rows, since it may be a faulty reply and no later read can confirm it. Live boards
-- need no such check here, because the normalizer puts suspect replies on hold.
-- Grain: subject, version
-- Storage: table
with credible as (
    select boards.* exclude (row_ids, ranks), versions.* exclude (content_id, valid_to), reads.job_id, reads.document
    from temp.subject_versions as versions
    inner join facts.boards using (content_id)
    inner join core.reads using (read_id)
    qualify row_count > 0
        or versions.origin = 'live'
        or max(row_count) over (partition by subject order by reads.read_at, version) = 0
)

select
    credible.subject,
    credible.scope,
    coalesce(kernels.definition, credible.name) as name,
    credible.gpu,
    credible.stack_version,
    hash(kernels.definition, credible.gpu, credible.stack_version) as group_id,
    credible.content_id,
    credible.unread_users,
    credible.listed_from,
    credible.origin,
    credible.read_id,
    credible.job_id,
    credible.document,
    row_number() over in_order as version,
    credible.valid_from,
    lead(credible.valid_from) over in_order as valid_to
from credible
left join core.kernels on credible.scope = 'kernel' and credible.scope_id = kernels.kernel_id
window in_order as (partition by credible.subject order by credible.version)
