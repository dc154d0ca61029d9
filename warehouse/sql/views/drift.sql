-- One row per field that a source sends and that pipeline does not know. Its values stay in the archive.
-- Grain: source, subject, field
-- Storage: view
-- subject: The kind of object that had the field.
-- field: The field's name.
-- read_at: When it was first read.
select reads.source, drift.subject, drift.field, reads.read_at, reads.location, reads.document
from facts.drift
inner join facts.reads on drift.read_id = reads.read_id
qualify row_number() over (partition by content_id order by is_private desc) = 1
