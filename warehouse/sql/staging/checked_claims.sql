-- One row per claim that was read: the hashes that a site which copies NVIDIA's results states for a run. A claim is
-- refuted if its comparison key (a hash that comparable runs share, or a prefix of it) differs from the key we compute.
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
