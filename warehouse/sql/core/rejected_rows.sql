-- One row per distinct rejected row, at its first sighting.
with refuted as (
    select
        arg_min(read_id, read_id) as read_id,
        'submission ' || submission_id as locator,
        'the stated comparison key ' || comparison_key || ' is not the recomputed ' || completed_key as reason,
        min(manifests.canonical) as raw,
        submission_id
    from core.checked_claims
    inner join (select digest, canonical from facts.manifests) as manifests on checked_claims.run_digest = manifests.digest
    where is_refuted
    group by submission_id, comparison_key, completed_key
),

rejected as (
    select read_id, locator, reason, raw, submission_id from facts.quarantine
    union all
    select read_id, locator, reason, raw, submission_id from refuted
)

select source, location || ', ' || locator as locator, reason, raw, submission_id, read_at, document
from rejected
inner join facts.reads using (read_id)
order by read_at, locator
