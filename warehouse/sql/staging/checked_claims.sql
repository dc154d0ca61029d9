-- One row per run that a republisher was read to claim. It is refuted if its comparison key, which may be a prefix, is
-- not the one that we compute from its definition.
-- Grain: read_id, position
-- Storage: table
select
    republished_claims.*,
    runs.operation_digest,
    runs.comparison_key as recomputed_key,
    coalesce(not starts_with(runs.comparison_key, republished_claims.comparison_key), false) as is_refuted
from facts.republished_claims
semi join core.reads using (read_id)
left join facts.runs on republished_claims.content_id = runs.content_id
