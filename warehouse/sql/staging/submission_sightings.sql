-- One row per sighting of a submission that counts. An abridged reply has a little less authority than a listing.
select
    sightings.*,
    reads.origin,
    reads.read_at,
    reads.authority - sightings.is_abridged::integer as authority
from facts.submission_observations as sightings
inner join core.reads using (read_id)
anti join (select read_id, content_id from core.checked_claims where is_refuted) using (read_id, content_id)
