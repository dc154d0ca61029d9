-- The announced ranks that differ in the new build only because reads were lost. The batch stores them as told_ranks,
-- and later builds are compared with them until the boards have been read again.
-- Grain: definition_id, collection, gpu, stack_version, user_id, username
select
    definition_id, if(definition_id is null, collection, null) as collection, gpu, stack_version, user_id, username,
    announced.rank, announced.submission_id, announced.sol_score, announced.latency_ms, announced.submitted_at
from rank_news
where is_on_hold
order by position
