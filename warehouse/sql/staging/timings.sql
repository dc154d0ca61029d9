-- One row per case result of a submission, as last read. Those of an earlier evaluation, whose latency differs by
-- more than rounding, are left out.
select case_results.submission_id as run_id, case_results.*, submission_rows.definition, submission_rows.gpu
from staging.versions
inner join facts.case_results using (content_id)
inner join staging.submission_rows using (submission_id)
where versions.valid_to is null and not coalesce(abs(submission_latency_ms - submission_rows.latency_ms) > 1e-6, false)
