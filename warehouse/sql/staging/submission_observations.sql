-- One row per time that a reply or a file showed a submission. Left out are files that were loaded again with a correct
-- date (see reads.sql), and copied results with a wrong hash (see checked_claims.sql). Where sources disagree, the
-- higher `authority` wins. The API's reply for one submission lacks fields (is_abridged), so its authority is 1 lower.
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
