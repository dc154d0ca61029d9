-- A kernel's board is the site's ranking of its users, and each recorded read of the board is a numbered version. One
-- row per unbroken span of versions that showed the same row. left_at is when the first version without the row was
-- read, or null if the latest has it. Within a group (a definition, GPU and stack), span_id grows with time. figures_id
-- is a hash of the row's values, and identifies a result that has no submission id.
-- Grain: group_id, user_id, first_version
-- Storage: temporary
with board_row_ids as (
    -- A year of boards lists millions of rows, so they are reduced to spans before anything is joined to them.
    select group_id, version::integer as version, unnest(row_ids) as row_id
    from kernel_boards()
    inner join facts.boards using (content_id)
),

-- Consecutive versions share a streak number.
streaks as (
    select group_id, row_id, min(version) as first_version, max(version) as last_version
    from (select *, version - row_number() over (partition by group_id, row_id order by version) as streak from board_row_ids)
    group by group_id, row_id, streak
)

select
    row_number() over (order by group_id, first_version, row_id) as span_id,
    surrogate_id(json_array(
        earliest.subject, user_id, latency_ms, coalesce(submitted_at::varchar, sol_score::varchar)
    )::varchar) as figures_id,
    streaks.*,
    earliest.name as definition, earliest.gpu, earliest.stack_version,
    board_rows.* exclude (row_id, content_id, username),
    earliest.valid_from as first_read_at,
    earliest.job_id,
    earliest.document,
    latest.valid_from as last_read_at,
    latest.job_id as last_job_id,
    latest.origin as last_origin,
    latest.valid_to as left_at
from streaks
inner join facts.board_rows using (row_id)
inner join (select *, version as first_version from kernel_boards()) as earliest using (group_id, first_version)
inner join (select *, version as last_version from kernel_boards()) as latest using (group_id, last_version)
