-- One row per change of a user's rank within the top 10 of a group, by event time, with current scores and names.
-- Lower places are not tracked, which keeps the view in proportion to the results: use leaderboard_as_of for them.
-- Grain: none
-- Storage: view
-- previous_rank: The rank before; null if outside the top 10.
-- rank: The rank after; null if outside the top 10.
-- caused_by_user_id: Whose result arrived or left; null for a rescore.
-- caused_by_username: That user's current name.
-- is_complete: Whether the board is known for certain just before and at that moment.
select
    own.definition,
    own.gpu,
    own.stack_version,
    rank_events.happened_at,
    rank_events.cause,
    own.user_id,
    own.username,
    rank_events.previous_rank,
    rank_events.rank,
    own.submission_id,
    own.sol_score as published_sol_score,
    mover.user_id as caused_by_user_id,
    mover.username as caused_by_username,
    spans.definition is not null as is_complete
from core.rank_moves as rank_events
inner join core.results as own on rank_events.result_id = own.result_id
left join core.results as mover on rank_events.cause_result_id = mover.result_id
left join core.complete_spans as spans
    on own.definition = spans.definition and own.gpu = spans.gpu and own.stack_version = spans.stack_version
    and rank_events.happened_at > spans.complete_from
    and rank_events.happened_at < coalesce(spans.complete_until, 'infinity')
