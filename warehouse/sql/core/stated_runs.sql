-- One row per republished submission, with the digests that stand in until its definition is known.
select
    content_id,
    min(workload_digest) as workload_digest,
    min(implementation_digest) as implementation_digest,
    min(protocol_digest) as protocol_digest,
    min(environment_digest) as environment_digest,
    min(run_digest) as run_digest,
    min(comparison_key) filter (where regexp_full_match(comparison_key, 'sha256:[0-9a-f]{64}')) as comparison_key
from facts.statements
group by content_id
