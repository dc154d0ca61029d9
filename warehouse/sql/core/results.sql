-- One row per result that has ever counted, from submitted_at until ended_at. `strength` orders the results of a
-- group by NVIDIA's rule, weakest first. A contradicted result ends with the first board that stopped showing it.
with dropped as (
    select
        results.result_id,
        greatest(
            min(results.submitted_at),
            min(boards.valid_from) filter (where boards.valid_from > results.submitted_at),
            max(boards.valid_to) filter (where board_rows.sol_score >= results.sol_score)
        ) as ended_at
    from staging.results
    inner join core.boards using (group_id)
    left join facts.board_rows on boards.content_id = board_rows.content_id and results.user_id = board_rows.user_id
    where results.is_contradicted
    group by results.result_id
),

strengths as (
    select
        result_id,
        row_number() over (
            partition by group_id order by sol_score, submitted_at, submission_id nulls first, entrant, latency_ms desc
        )::integer as strength
    from staging.results
)

select
    results.* exclude (is_rescored) replace (
        coalesce(results.ended_at, if(results.is_rescored, results.submitted_at, dropped.ended_at)) as ended_at,
        if(results.is_contradicted, 'withdrawal', results.end_cause) as end_cause
    ),
    dropped.ended_at as contradicted_at,
    strengths.strength
from staging.results
inner join strengths using (result_id)
left join dropped using (result_id)
