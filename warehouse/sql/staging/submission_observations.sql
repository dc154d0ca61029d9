-- One row per time that a reply or a file showed a submission. A load of a file is left out if the file was loaded
-- again with a correct date. So is another site's copy of a result, if its hash differs from the hash that we compute.
-- `authority` is how far the source's format is trusted: where sources disagree, the higher number wins. The API's
-- reply for a single submission lacks fields (is_abridged), so its authority is 1 lower.
-- Grain: read_id, position
-- Storage: temporary
select
    observations.*,
    reads.origin,
    reads.read_at,
    reads.authority - observations.is_abridged::integer as authority
from facts.submission_observations as observations
inner join core.reads using (read_id)
anti join (select read_id, content_id from core.checked_claims where is_refuted) using (read_id, content_id)
