-- One row per version of a submission. A version starts when its fields change, or it leaves the site or comes back.
-- Renaming its user makes no new version: see user_names.
-- Grain: submission_id, version
-- Storage: view
-- submission_id: NVIDIA's id of the submission.
-- version: Counts from 1 within the submission.
-- finished_at: When the evaluation ended.
select
    versions.submission_id,
    versions.version,
    submissions.definition,
    contents.gpu,
    contents.stack_version,
    submissions.user_id,
    submissions.username,
    contents.status,
    contents.is_private,
    contents.is_correct,
    versions.is_withdrawn,
    contents.is_disqualified,
    contents.disqualified_at,
    contents.disqualification_reason,
    contents.latency_ms,
    contents.sol_score as published_sol_score,
    contents.avg_speedup as published_avg_speedup,
    contents.fast_1_count,
    contents.fast_1_total,
    contents.worker,
    contents.submitted_at,
    contents.finished_at,
    coalesce(runs.run_digest, contents.stated_run_digest) as run_digest,
    versions.valid_from,
    versions.valid_to,
    reads.source,
    reads.document
from core.submission_versions as versions
inner join facts.submissions as contents on versions.content_id = contents.content_id
inner join core.scored_submissions as submissions on versions.submission_id = submissions.submission_id
left join facts.runs on versions.content_id = runs.content_id and submissions.run_workload_digest = runs.workload_digest
left join core.reads on versions.read_id = reads.read_id
