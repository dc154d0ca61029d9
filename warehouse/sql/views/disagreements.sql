-- One row per submission, format and field in which a republisher differs from the value that the warehouse uses.
-- submission_id: NVIDIA's id of the submission.
-- format: The adapter that read the other value.
-- field: The column of `submissions` that is in dispute.
-- value: The value in use, as text.
-- other_value: What the other source says, as text.
with compared as (
    select
        ours.submission_id,
        reads.source,
        reads.adapter as format,
        unnest([
            {'field': 'definition', 'value': ours.definition, 'other_value': theirs.kernel_name},
            {'field': 'gpu', 'value': ours.gpu, 'other_value': theirs.gpu},
            {'field': 'stack_version', 'value': ours.stack_version, 'other_value': theirs.stack_version},
            {'field': 'status', 'value': ours.status, 'other_value': theirs.status},
            {'field': 'is_correct', 'value': ours.is_correct::text, 'other_value': theirs.is_correct::text},
            {'field': 'is_disqualified', 'value': ours.is_disqualified::text, 'other_value': theirs.is_disqualified::text},
            {'field': 'latency_ms', 'value': ours.latency_ms::text, 'other_value': theirs.latency_ms::text},
            {'field': 'published_sol_score', 'value': ours.published_sol_score::text, 'other_value': theirs.sol_score::text},
            {'field': 'published_avg_speedup', 'value': ours.published_avg_speedup::text, 'other_value': theirs.avg_speedup::text},
            {'field': 'fast_1_count', 'value': ours.fast_1_count::text, 'other_value': theirs.fast_1_count::text},
            {'field': 'fast_1_total', 'value': ours.fast_1_total::text, 'other_value': theirs.fast_1_total::text},
            {'field': 'worker', 'value': ours.worker, 'other_value': theirs.worker},
            {'field': 'observed_at', 'value': ours.observed_at::text, 'other_value': theirs.finished_at::text},
            {'field': 'run_digest', 'value': ours.run_digest, 'other_value': theirs.stated_run_digest}
        ], recursive := true),
        reads.location,
        reads.document
    from last_reports() as provenance
    inner join facts.submissions as theirs on provenance.content_id = theirs.content_id
    inner join facts.reads on provenance.read_id = reads.read_id
    inner join submissions as ours on provenance.submission_id = ours.submission_id
    where theirs.stated_run_digest is not null
)

select * from compared where value is distinct from other_value and (field <> 'run_digest' or value is not null)
