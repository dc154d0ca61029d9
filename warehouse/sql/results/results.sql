-- One row per result that has ever counted, from a submission or from a board alone. It counts from submitted_at
-- until ended_at. sort_key orders the results of a group without ties, the greater the better.
-- Grain: result_id
-- Storage: table
with combined as not materialized (
    select * exclude (unrankable_since) from temp.submission_results
    union all by name
    select * from temp.board_only_results
),

-- Sorted apart from the other columns, which takes far less memory.
sort_keys as (
    select
        result_id,
        row_number() over (
            partition by group_id
            order by rank_order(sol_score, submitted_at), submission_id nulls first, user_id, latency_ms desc
        )::integer as sort_key
    from combined
)

select
    combined.* replace (
        -- The board's rescored copy takes over the whole period, so this one never counts.
        coalesce(ended_at, if(is_rescored, submitted_at, contradicted_at)) as ended_at,
        if(contradicted_at is null, end_cause, 'withdrawal') as end_cause,
        is_current and contradicted_at is null as is_current
    ),
    contradicted_at is not null as is_contradicted,
    contradicted_at,
    sort_key
from combined
inner join sort_keys using (result_id)
left join temp.contradictions using (result_id)
