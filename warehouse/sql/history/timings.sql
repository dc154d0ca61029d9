-- One row per timing of a submission on a case (an input shape), as last read. Timings come with an overall latency. If
-- that differs from the submission's current latency by more than rounding, they are from an earlier evaluation and are
-- left out. run_id repeats submission_id under the name that the macro matched_cases expects.
-- Grain: submission_id, position
-- Storage: temporary
select case_results.submission_id as run_id, case_results.*, submissions.definition, submissions.gpu
from temp.subject_versions as versions
inner join facts.case_results using (content_id)
inner join temp.current_submissions as submissions using (submission_id)
where versions.valid_to is null and not coalesce(abs(submission_latency_ms - submissions.latency_ms) > 1e-6, false)
