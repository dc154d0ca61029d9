-- One row per group (a kernel, GPU and stack) and gap, an unread stretch of the kernel's listing of submissions. We may
-- lack submissions made after gap_from and up to gap_until, and any could be a user's best. So ranks are uncertain
-- until closed_at, when a board (the site's ranking) with no invalid row next showed every user's best.
-- Grain: group_id, gap_from, gap_until
-- Storage: temporary
with newest_rows as (
    select group_id, first_version as version, max(max(submitted_at)) over (partition by group_id order by first_version) as newest_at
    from temp.board_spans
    group by group_id, first_version
),

-- shown_at is when the board was read, or when its newest row was submitted if a wrong clock makes that later.
boards as (
    select group_id, origin, valid_from, len(unread_users) = 0 as is_whole, greatest(valid_from, newest_at) as shown_at
    from kernel_boards()
    asof left join newest_rows using (group_id, version)
),

groups as (
    select
        *,
        -- The listing that we have may lack the newest submissions: a board loaded from a file with a date comes
        -- without a listing, and a backfill with an end date skips the later days.
        last_origin = 'dated' or has_newer_rows as is_listing_behind
    from temp.groups
    left join (
        select definition, max(newest_at) as listed_until, arg_max(has_newer_rows, newest_at) as has_newer_rows
        from temp.listed_spans
        group by definition
    ) using (definition)
    left join (
        select group_id, max(shown_at) as last_board_at, arg_max(origin, valid_from) as last_origin from boards group by all
    ) using (group_id)
    where not is_never_run
),

covered as (
    select definition, read_at, min(oldest_at) as oldest_at
    from temp.listing_reads
    group by definition, read_at
    having not bool_or(is_from_start)
),

gaps as (
    -- The gap before each stretch of the listing that was read.
    select group_id, gap_from, oldest_at as gap_until, found_at
    from groups
    inner join temp.listed_spans using (definition)
    where gap_from is not null
    union all
    -- The gap after the last stretch, if a later result is known.
    select group_id, listed_until, last_result_at, null from groups where last_result_at > listed_until
    union all
    -- If the listing was never read or is behind, the gap runs up to the latest board or result.
    select group_id, coalesce(listed_until, '-infinity'), greatest(last_board_at, last_result_at), null
    from groups
    where listed_until is null or is_listing_behind
    union all
    -- A submission that was still being evaluated when last read, and that newer rows have since pushed out of the
    -- listing. We never saw its outcome, so its time of submission is a gap of one microsecond.
    select group_id, submitted_at - interval 1 microsecond, submitted_at, min(read_at)
    from temp.current_submissions
    inner join covered using (definition)
    where ineligible_reason = 'not_completed' and status not in ('FAILED', 'SYSTEM_ERROR')
        and read_at > live_since and oldest_at > submitted_at
    group by group_id, submitted_at
)

select
    group_id,
    gap_from,
    gap_until,
    greatest(gap_until, coalesce(min(shown_at) filter (where is_whole and case
        when found_at is not null and origin = 'live' then valid_from >= found_at
        -- A file loaded without a date may be of any age, so its board cannot close a gap in a listing.
        when origin = 'undated' and listed_until is not null then false
        else shown_at >= gap_until
    end), 'infinity')) as closed_at
from gaps
inner join groups using (group_id)
left join boards using (group_id)
group by group_id, gap_from, gap_until
