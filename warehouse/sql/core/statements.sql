-- One row per statement of a republisher, refuted if its comparison key is not the one that its definition gives.
select
    statements.*,
    runs.operation_digest,
    runs.comparison_key as completed_key,
    coalesce(not starts_with(runs.comparison_key, statements.comparison_key), false) as is_refuted
from facts.statements
semi join core.reads using (read_id)
left join facts.runs on statements.content_id = runs.content_id
