-- One row per public submission that was last read in flight and has since slid out of the listing, so that its result
-- is unknown. found_at is the first read that no longer reached it.
-- Grain: submission_id
-- Storage: temporary
with reaches as (
    select definition, read_at, min(oldest_at) as oldest_at
    from temp.listing_reads
    group by definition, read_at
    having not bool_or(is_from_start)
)

select submission_id, group_id, submitted_at, min(reaches.read_at) as found_at
from core.scored_submissions as submissions
inner join reaches using (definition)
where ineligible_reason = 'not_completed' and status not in ('FAILED', 'SYSTEM_ERROR')
    and reaches.read_at > submissions.live_since and reaches.oldest_at > submissions.submitted_at
group by submission_id, group_id, submitted_at
