-- One row for each time that a subject was recorded from a reply or file, valid until the next time. A subject is
-- anything that we track except a submission, such as a kernel's definition or a published ranking.
-- Grain: kind, subject, version
-- Storage: temporary
with observed as (
    select
        observations.*,
        reads.origin,
        reads.read_at,
        effective_time(
            reads.origin,
            reads.read_at,
            min(reads.read_at) filter (where reads.origin = 'live') over (partition by kind, subject)
        ) as valid_from
    from facts.observations
    inner join core.reads using (read_id)
)

select
    kind,
    subject,
    content_id,
    read_id,
    origin,
    listed_from,
    row_number() over in_order as version,
    valid_from,
    lead(valid_from) over in_order as valid_to
from observed
window in_order as (partition by kind, subject order by valid_from, read_at, read_id, position)
