-- One row per reason to doubt a group's board, from uncertain_from until just before uncertain_until. A hole in the
-- listing may hide results, and the doubt lasts until a board shows each user's best.
-- Grain: none
-- Storage: temporary
with kernel_boards as (
    select * from core.boards where scope = 'kernel'
),

newest_rows as (
    select content_id, max(submitted_at) as newest_row_at from rows_on('kernel_boards') group by content_id
),

undated_boards as (
    select distinct group_id, content_id from kernel_boards where origin = 'undated'
),

-- An undated file is out of date if it lacks a later result that it would have shown.
outdated as (
    select distinct content_id
    from undated_boards
    inner join core.results using (group_id)
    left join newest_rows using (content_id)
    left join rows_on('undated_boards') as board_rows using (content_id, user_id)
    where results.is_current
        and results.submitted_at > coalesce(newest_row_at, '-infinity')
        and results.sol_score > coalesce(board_rows.sol_score, -1)
),

boards as (
    select
        group_id,
        content_id,
        origin,
        valid_from,
        coalesce(valid_to, 'infinity') as valid_to,
        len(unread_users) = 0 and not (origin = 'undated' and content_id in (select content_id from outdated))
            as is_whole,
        -- A board is no older than its newest row, whatever the clock said.
        greatest(valid_from, newest_row_at) as shown_at
    from kernel_boards
    left join newest_rows using (content_id)
),

latest_boards as (
    select group_id, max(shown_at) as shown_at, arg_max(origin, valid_from) as origin from boards group by group_id
),

groups as (
    select
        definition,
        group_id,
        last_result_at,
        listed.newest_at as listed_until,
        -- No listing goes with a saved board. One that ends with a day, not at a row, is a backfill of certain days.
        latest.origin = 'dated' or strftime(listed.newest_at, '%H:%M:%S.%f') = '23:59:59.999999' as is_listing_behind,
        latest.shown_at as last_board_at
    from temp.possible_groups
    left join (select definition, max(newest_at) as newest_at from temp.listed_spans group by definition) as listed
        using (definition)
    left join latest_boards as latest using (group_id)
    where not is_never_run
),

holes as (
    -- Before a stretch of the listing.
    select group_id, hole_from, oldest_at as hole_until, found_at
    from groups
    inner join temp.listed_spans using (definition)
    where hole_from is not null
    union all
    -- After the last stretch, if something was submitted since.
    select group_id, listed_until, last_result_at, null from groups where last_result_at > listed_until
    union all
    -- Where no listing was read, only the latest board tells anything.
    select group_id, coalesce(listed_until, '-infinity'), greatest(last_board_at, last_result_at), null
    from groups
    where listed_until is null or is_listing_behind
    union all
    select group_id, submitted_at - interval 1 microsecond, submitted_at, found_at from temp.lost_results
),

after_holes as (
    select
        group_id,
        hole_from + interval 1 microsecond as uncertain_from,
        greatest(coalesce(min(shown_at) filter (where is_whole and case
            when found_at is not null and origin = 'live' then valid_from >= found_at
            -- An undated file may be far older than its load.
            when origin = 'undated' and listed_until is not null then false
            else shown_at >= hole_until
        end), 'infinity'), hole_until) as uncertain_until
    from holes
    inner join groups using (group_id)
    left join boards using (group_id)
    group by group_id, hole_from, hole_until
),

ended as (
    select result_id, group_id, user_id, sol_score, latency_ms, submitted_at, ended_at, is_contradicted
    from core.results
    where ended_at is not null
),

ended_as_shown as (
    select ended.result_id, ended.group_id, ended.ended_at, shown.valid_from, shown.valid_to
    from ended
    inner join rows_on('boards') as shown using (group_id, user_id, sol_score, latency_ms)
),

-- A result that left the board without a word from the listing may have gone at any time since it was last shown.
after_last_showing as (
    select
        ended.group_id,
        coalesce(max(shown.valid_from) + interval 1 microsecond, ended.submitted_at) as uncertain_from,
        ended.ended_at as uncertain_until
    from ended
    left join ended_as_shown as shown using (result_id)
    where is_contradicted
    group by result_id, ended.group_id, ended.submitted_at, ended.ended_at
),

-- When a user's entry ends, their next best may lie in a hole, and only the next board tells.
after_endings as (
    select
        shown.group_id,
        shown.ended_at as uncertain_from,
        coalesce(min(later.valid_from), 'infinity') as uncertain_until
    from ended_as_shown as shown
    semi join holes on shown.group_id = holes.group_id and holes.hole_from < shown.valid_from
    left join (select * from boards where is_whole) as later
        on shown.group_id = later.group_id and later.valid_from >= shown.valid_to
    where shown.ended_at < shown.valid_to
    group by shown.group_id, shown.ended_at, shown.valid_to
)

select *
from (select * from after_holes union all select * from after_last_showing union all select * from after_endings)
where uncertain_from < uncertain_until
