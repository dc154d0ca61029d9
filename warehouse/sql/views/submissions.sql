-- One row per submission, in any state and from any source, as last read.
-- Grain: submission_id
-- Storage: view
-- submission_id: NVIDIA's id of the submission.
-- is_eligible: Whether it can be ranked: public, completed, correct, timed, and neither disqualified nor withdrawn.
-- ineligible_reason: Why it cannot be ranked: disqualified, retracted (by a site that copies NVIDIA's results), withdrawn, private, collection (see `type`), unknown_type, not_completed, incorrect or no_latency. Null if it can.
-- observed_at: When it finished, else when it was submitted, cut to milliseconds. The run's manifest (its JSON description) has this time as observedAt.
-- latency_rank: Dense rank by latency among the eligible submissions with its comparison key, a hash that comparable runs share. A user can have several ranks.
-- type: `kernel`, or `collection` for the parent row of an upload of a whole collection. Only `kernel` has a result.
-- collection_submission_id: The parent row, if it was part of such an upload.
-- disqualification_source: Who disqualified it.
select
    submissions.submission_id,
    submissions.definition,
    submissions.gpu,
    submissions.stack_version,
    submissions.user_id,
    submissions.username,
    submissions.status,
    submissions.ineligible_reason is null as is_eligible,
    submissions.ineligible_reason,
    submissions.submitted_at,
    submissions.observed_at,
    submissions.worker,
    submissions.latency_ms,
    submissions.fast_1_count,
    submissions.fast_1_total,
    submissions.sol_score as published_sol_score,
    submissions.avg_speedup as published_avg_speedup,
    submissions.recomputed_speedup,
    submissions.recomputed_sol_score,
    submissions.score_method,
    submissions.latency_rank,
    submissions.is_below_bound,
    runs.operation_digest,
    coalesce(runs.workload_digest, stated.workload_digest) as workload_digest,
    coalesce(runs.implementation_digest, stated.implementation_digest) as implementation_digest,
    coalesce(runs.protocol_digest, stated.protocol_digest) as protocol_digest,
    coalesce(runs.environment_digest, stated.environment_digest) as environment_digest,
    coalesce(runs.run_digest, stated.run_digest) as run_digest,
    coalesce(runs.comparison_key, stated.comparison_key) as comparison_key,
    submissions.definition_id,
    submissions.collection,
    submissions.type,
    submissions.collection_submission_id,
    submissions.is_private,
    submissions.is_correct,
    submissions.is_withdrawn,
    submissions.is_disqualified,
    submissions.disqualified_at,
    submissions.disqualification_reason,
    submissions.disqualification_source,
    reads.source,
    reads.document
from core.scored_submissions as submissions
left join facts.runs
    on submissions.content_id = runs.content_id and submissions.run_workload_digest = runs.workload_digest
left join core.republished_runs as stated on submissions.content_id = stated.content_id
left join core.reads on submissions.read_id = reads.read_id
