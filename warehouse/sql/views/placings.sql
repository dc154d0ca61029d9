-- One row per submission, and per ranked result known only from a board (a published ranking), compared with first
-- place in its group: the same kernel, GPU and stack (evaluator version).
-- Grain: submission_id, definition, gpu, stack_version, user_id
-- Storage: view
-- ineligible_reason: Why it cannot be ranked, such as disqualified, private or incorrect; null if it can. `submissions` lists every value.
-- rank: Its place on `leaderboard`; null unless it is its user's best result there.
-- user_rank: Its user's place on `leaderboard`, with this result or another.
-- entrants: How many users are ranked in the group.
-- first_username: Who is in first place.
-- first_submission_id: The submission in first place; null if that result is known only from a board.
-- first_sol_score: The published score of first place.
-- first_latency_ms: The latency of first place, in milliseconds.
-- gap_to_first: The published score of first place minus this result's. Null if no known result scores higher but the board may lack results.
with own as (
    select
        submission_id, listed.definition, listed.gpu, listed.stack_version, listed.user_id, listed.username,
        ineligible_reason, listed.submitted_at,
        coalesce(latest.latency_ms, listed.latency_ms) as latency_ms,
        coalesce(latest.sol_score, published_sol_score) as published_sol_score,
        coalesce(latest.recomputed_sol_score, listed.recomputed_sol_score) as recomputed_sol_score,
        coalesce(latest.score_method, listed.score_method) as score_method,
        coalesce(latest.recomputed_speedup, listed.recomputed_speedup) as recomputed_speedup,
        coalesce(latest.fast_1_count, listed.fast_1_count) as fast_1_count,
        coalesce(latest.fast_1_total, listed.fast_1_total) as fast_1_total,
        is_correct
    from submissions as listed
    -- The site's ranking may have shown new figures after its list of submissions stopped serving this submission.
    left join (select * from core.results where is_current) as latest using (submission_id)
    union all
    select
        submission_id, definition, gpu, stack_version, user_id, username, null, submitted_at, latency_ms,
        published_sol_score, recomputed_sol_score, score_method, recomputed_speedup, fast_1_count, fast_1_total,
        true
    from leaderboard
    where submission_id is null
),

leaders as (
    select
        definition,
        gpu,
        stack_version,
        count(*) as entrants,
        arg_min_null(username, rank) as first_username,
        arg_min_null(submission_id, rank) as first_submission_id,
        arg_min_null(published_sol_score, rank) as first_sol_score,
        arg_min_null(latency_ms, rank) as first_latency_ms
    from leaderboard
    group by definition, gpu, stack_version
)

select
    own.*,
    case when best.submission_id is not distinct from own.submission_id then best.rank end as rank,
    best.rank as user_rank,
    leaders.* exclude (definition, gpu, stack_version),
    case
        when is_certain or own.published_sol_score < leaders.first_sol_score
            then round(leaders.first_sol_score - own.published_sol_score, 6)
    end as gap_to_first,
    coalesce(is_certain, false) as is_complete,
    case when best.submission_id is not distinct from own.submission_id then best.board_submission_id end
        as board_submission_id
from own
left join leaders using (definition, gpu, stack_version)
left join (select definition, gpu, stack_version, is_complete(doubts, null, null) as is_certain from core.doubts)
    using (definition, gpu, stack_version)
left join leaderboard as best
    on own.definition = best.definition and own.gpu = best.gpu and own.stack_version = best.stack_version
    and own.user_id is not distinct from best.user_id and own.username is not distinct from best.username
