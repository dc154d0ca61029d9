-- One row per recorded read of a board (the site's ranking for a kernel or a collection), valid until the next read.
-- `subject` names the board, and `version` numbers its reads. An empty board from a file is left out if an earlier read
-- had rows, since it may be a faulty reply. An empty API reply is kept, as suspect replies are filtered out earlier.
-- Grain: subject, version
-- Storage: table
with accepted as (
    select boards.* exclude (row_ids, ranks), versions.* exclude (content_id, valid_to), reads.job_id, reads.document
    from temp.subject_versions as versions
    inner join facts.boards using (content_id)
    inner join core.reads using (read_id)
    qualify row_count > 0
        or versions.origin = 'live'
        or max(row_count) over (partition by subject order by reads.read_at, version) = 0
)

select
    accepted.subject,
    accepted.scope,
    coalesce(kernels.definition, accepted.name) as name,
    accepted.gpu,
    accepted.stack_version,
    group_id_of(kernels.definition, accepted.gpu, accepted.stack_version) as group_id,
    accepted.content_id,
    accepted.unread_users,
    accepted.listed_from,
    accepted.origin,
    accepted.read_id,
    accepted.job_id,
    accepted.document,
    row_number() over in_order as version,
    accepted.valid_from,
    lead(accepted.valid_from) over in_order as valid_to
from accepted
left join core.kernels on accepted.scope = 'kernel' and accepted.scope_id = kernels.kernel_id
window in_order as (partition by accepted.subject order by accepted.version)
