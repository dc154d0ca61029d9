-- One row per submission and format that reported it, with what that format last said.
with sighted as (
    select submission_id, adapter, content_id, read_id, position, sightings.origin, sightings.read_at
    from staging.submission_sightings as sightings
    inner join staging.reads using (read_id)
)

select
    submission_id,
    arg_min(read_id, (read_at, read_id)) as first_read_id,
    arg_max(read_id, (origin <> 'undated', read_at, read_id)) as read_id,
    arg_max(content_id, (origin <> 'undated', read_at, read_id, position)) as content_id
from sighted
group by submission_id, adapter
