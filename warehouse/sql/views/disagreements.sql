-- One row per submission, format and field in which a site that copies NVIDIA's results differs from the value that the
-- warehouse uses.
-- Grain: submission_id, format, field
-- Storage: view
-- submission_id: NVIDIA's id of the submission.
-- format: The input format in which the other value was read, such as another site's page.
-- field: The column of `submissions` whose values differ.
-- value: The value in use, as text.
-- other_value: What the other source says, as text.
with compared as (
    select
        ours.submission_id,
        reads.source,
        reads.adapter as format,
        unnest([
            {'field': 'definition', 'value': ours.definition, 'other_value': theirs.kernel_name},
            ('gpu', ours.gpu, theirs.gpu),
            ('stack_version', ours.stack_version, theirs.stack_version),
            ('status', ours.status, theirs.status),
            ('is_correct', ours.is_correct::text, theirs.is_correct::text),
            ('is_disqualified', ours.is_disqualified::text, theirs.is_disqualified::text),
            ('latency_ms', ours.latency_ms::text, theirs.latency_ms::text),
            ('published_sol_score', ours.published_sol_score::text, theirs.sol_score::text),
            ('published_avg_speedup', ours.published_avg_speedup::text, theirs.avg_speedup::text),
            ('fast_1_count', ours.fast_1_count::text, theirs.fast_1_count::text),
            ('fast_1_total', ours.fast_1_total::text, theirs.fast_1_total::text),
            ('worker', ours.worker, theirs.worker),
            ('observed_at', ours.observed_at::text, theirs.finished_at::text),
            ('run_digest', ours.run_digest, theirs.stated_run_digest)
        ], recursive := true),
        reads.location,
        reads.document
    from last_reports() as provenance
    inner join facts.submissions as theirs on provenance.content_id = theirs.content_id
    inner join core.reads on provenance.read_id = reads.read_id
    inner join submissions as ours on provenance.submission_id = ours.submission_id
    where theirs.stated_run_digest is not null
)

select * from compared where value is distinct from other_value and (field <> 'run_digest' or value is not null)
