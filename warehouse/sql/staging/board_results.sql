-- One row per distinct result ever read on a kernel board, as last shown. A result whose score was revised appears
-- once per score, and `is_revised` marks all but the last.
with shown as (
    select
        group_id,
        user_id,
        sol_score,
        latency_ms,
        min(valid_from) as first_read_at,
        arg_min(job_id, version) as job_id,
        arg_min(document, version) as document,
        max(version) as last_version,
        bool_or(valid_to is null) as is_on_latest,
        arg_max(submitted_at, version) as submitted_at,
        arg_max(fast_1_count, version) as fast_1_count,
        arg_max(fast_1_total, version) as fast_1_total
    from core.boards
    inner join facts.board_rows using (content_id)
    where scope = 'kernel'
    group by group_id, user_id, sol_score, latency_ms
),

revisions as (
    select group_id, user_id, submitted_at, max(last_version) as last_version
    from shown
    group by group_id, user_id, submitted_at
    having count(*) > 1
)

select shown.*, coalesce(shown.last_version < revisions.last_version, false) as is_revised
from shown
left join revisions using (group_id, user_id, submitted_at)
