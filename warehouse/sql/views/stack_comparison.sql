-- One row per definition, GPU and user, with the user's best results on stacks (versions of the evaluation software)
-- v1.0 and v1.1. The two results need not be the same code, so their difference is not the effect of the stack. Each
-- rank holds within its own stack.
-- Grain: definition, gpu, user_id, username
-- Storage: view
-- v1_0_rank: The user's rank on v1.0; null without a result there.
-- v1_0_sol_score: The published score on v1.0.
-- v1_0_latency_ms: The latency on v1.0, in milliseconds.
-- v1_0_submission_id: The submission on v1.0.
-- v1_1_rank: The user's rank on v1.1; null without a result there.
-- v1_1_sol_score: The published score on v1.1.
-- v1_1_latency_ms: The latency on v1.1, in milliseconds.
-- v1_1_submission_id: The submission on v1.1.
-- is_complete: Whether both boards are known for certain. If not, a null may stand for a result that was never read.
with complete as (
    select definition, gpu
    from core.doubts
    where stack_version in ('v1.0', 'v1.1') and is_complete(doubts, null, null)
    group by definition, gpu
    having count(*) = 2
)

select
    definition,
    gpu,
    min(collection) as collection,
    user_id,
    username,
    min(rank) filter (where stack_version = 'v1.0') as v1_0_rank,
    min(rank) filter (where stack_version = 'v1.1') as v1_1_rank,
    min(published_sol_score) filter (where stack_version = 'v1.0') as v1_0_sol_score,
    min(published_sol_score) filter (where stack_version = 'v1.1') as v1_1_sol_score,
    min(latency_ms) filter (where stack_version = 'v1.0') as v1_0_latency_ms,
    min(latency_ms) filter (where stack_version = 'v1.1') as v1_1_latency_ms,
    min(submission_id) filter (where stack_version = 'v1.0') as v1_0_submission_id,
    min(submission_id) filter (where stack_version = 'v1.1') as v1_1_submission_id,
    count(complete.definition) > 0 as is_complete
from leaderboard
left join complete using (definition, gpu)
where stack_version in ('v1.0', 'v1.1')
group by definition, gpu, user_id, username
