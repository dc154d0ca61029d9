-- One row per submission and input format that reported it: the first and the latest read (a reply or file) that had
-- it, and content_id, the hash of its fields in the latest read. An undated file counts as older than any other read.
-- This is a macro rather than a table so that it costs nothing until a view is queried.
create or replace macro last_reports() as table
select
    submission_id,
    arg_min(read_id, (read_at, read_id)) as first_read_id,
    arg_max(read_id, (origin <> 'undated', read_at, read_id)) as read_id,
    arg_max(content_id, (origin <> 'undated', read_at, read_id, position)) as content_id
from facts.submission_observations
inner join core.reads using (read_id)
anti join (select read_id, content_id from core.checked_claims where is_refuted) using (read_id, content_id)
group by submission_id, adapter
