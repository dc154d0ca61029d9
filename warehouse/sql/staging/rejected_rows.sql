-- One row per distinct rejected row, as first read. A row is rejected if it failed validation when read, or if it
-- comes from a site that republishes results and its comparison key (a hash of the run's setup) differs from ours.
-- Grain: document, locator, reason, raw
-- Storage: table
with refuted as (
    select
        min(read_id) as read_id,
        'submission ' || submission_id as locator,
        'the stated comparison key ' || comparison_key || ' is not the recomputed ' || recomputed_key as reason,
        min(manifests.canonical) as raw,
        submission_id
    from core.checked_claims
    inner join (select digest as run_digest, canonical from facts.manifests) as manifests using (run_digest)
    where is_refuted
    group by submission_id, comparison_key, recomputed_key
),

rejected as (
    select read_id, locator, reason, raw, submission_id from facts.quarantine
    qualify row_number() over (partition by content_id order by is_private desc) = 1
    union all
    select read_id, locator, reason, raw, submission_id from refuted
)

select source, concat_ws(', ', location, locator) as locator, reason, raw, submission_id, read_at, document
from rejected
inner join facts.reads using (read_id)
order by read_at, locator
