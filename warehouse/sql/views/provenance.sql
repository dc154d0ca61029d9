-- One row per submission and input format, such as an API reply or another site's page, in which it was read.
-- Grain: submission_id, format
-- Storage: view
-- submission_id: NVIDIA's id of the submission.
-- format: The name of the input format, such as api-reply.
-- first_read_at: When this format first reported it.
-- read_at: When the document with this format's latest report of the submission was read.
-- stated_run_id: The source's own id of the run.
-- stated_rank: The source's own rank, among only the runs that it holds.
-- stated_published_at: When the source says that it published the run.
-- stated_run_digest: The hash of the run's JSON description, as that source states it.
select
    provenance.submission_id,
    reads.source,
    reads.adapter as format,
    first_reads.read_at as first_read_at,
    reads.read_at,
    reads.location,
    reads.document,
    stated.run_id as stated_run_id,
    stated.rank as stated_rank,
    stated.published_at as stated_published_at,
    stated.run_digest as stated_run_digest
from last_reports() as provenance
inner join core.reads on provenance.read_id = reads.read_id
inner join core.reads as first_reads on provenance.first_read_id = first_reads.read_id
left join (select distinct on (read_id, content_id) * from core.checked_claims order by rank, run_id) as stated
    on provenance.read_id = stated.read_id and provenance.content_id = stated.content_id
