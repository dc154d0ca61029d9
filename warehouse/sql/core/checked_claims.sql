-- One row per statement of a republisher, refuted if its comparison key is not the one that its definition gives.
select
    republished_claims.*,
    runs.operation_digest,
    runs.comparison_key as completed_key,
    coalesce(not starts_with(runs.comparison_key, republished_claims.comparison_key), false) as is_refuted
from facts.republished_claims
semi join core.reads using (read_id)
left join facts.runs on republished_claims.content_id = runs.content_id
