-- One row per distinct result ever read on a kernel board, as last shown. A result whose score was revised appears
-- once per score, and `is_revised` marks all but the last.
-- Grain: group_id, user_id, sol_score, latency_ms
-- Storage: temporary
with kernel_boards as (
    select * from core.boards where scope = 'kernel'
),

-- A year of boards lists millions of rows, so they are boiled down before anything is joined to them.
showings as (
    select group_id, row_id, min(version) as first_version, max(version) as last_version
    from (select group_id, version, unnest(row_ids) as row_id from kernel_boards inner join facts.boards using (content_id))
    group by group_id, row_id
),

shown as (
    select
        group_id,
        user_id,
        sol_score,
        latency_ms,
        min(earliest.valid_from) as first_read_at,
        arg_min(earliest.job_id, first_version) as job_id,
        arg_min(earliest.document, first_version) as document,
        max(last_version) as last_version,
        bool_or(latest.valid_to is null) as is_on_latest,
        arg_max(submitted_at, last_version) as submitted_at,
        arg_max(fast_1_count, last_version) as fast_1_count,
        arg_max(fast_1_total, last_version) as fast_1_total,
        arg_max(board_submission_id, last_version) as board_submission_id
    from showings
    inner join facts.board_rows using (row_id)
    inner join (select *, version as first_version from kernel_boards) as earliest using (group_id, first_version)
    inner join (select *, version as last_version from kernel_boards) as latest using (group_id, last_version)
    group by group_id, user_id, sol_score, latency_ms
),

-- One user's rows with one time of submission are the same result.
revisions as (
    select group_id, user_id, submitted_at, max(last_version) as last_version
    from shown
    group by group_id, user_id, submitted_at
),

partly_quarantined as (
    select group_id from core.boards where valid_to is null and len(unread_users) > 0
),

last_good_rows as (
    select group_id, user_id, max(last_version) as last_version
    from shown
    semi join partly_quarantined using (group_id)
    group by group_id, user_id
),

-- A user's last good row stands for as long as the later ones are quarantined.
carried as (
    select group_id, user_id, last_version
    from last_good_rows
    inner join core.boards using (group_id)
    where boards.version > last_version
    group by group_id, user_id, last_version
    having not bool_or(board_covers_user(boards.unread_users, user_id, false))
)

select
    shown.* replace (shown.is_on_latest or carried.user_id is not null as is_on_latest),
    coalesce(shown.last_version < revisions.last_version, false) as is_revised
from shown
left join carried using (group_id, user_id, last_version)
left join revisions using (group_id, user_id, submitted_at)
