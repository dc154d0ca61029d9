-- One row per time that a read saw a submission, without corrected loads and refuted claims. Where sources disagree,
-- the higher `authority` wins. The API's reply for a single submission lacks some fields (is_abridged), so it gets a
-- little less authority than a listing.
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
