-- One row per case result of a submission, as last read. Those of an earlier evaluation, whose latency differs by
-- more than rounding, are left out. run_id is the name under which matched_cases expects the submission.
-- Grain: submission_id, position
-- Storage: temporary
select case_results.submission_id as run_id, case_results.*, submissions.definition, submissions.gpu
from temp.subject_versions as versions
inner join facts.case_results using (content_id)
inner join temp.current_submissions as submissions using (submission_id)
where versions.valid_to is null and not coalesce(abs(submission_latency_ms - submissions.latency_ms) > 1e-6, false)
