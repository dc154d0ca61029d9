-- The ranks that stay as they were told until their boards have been read again.
-- Grain: definition_id, collection, gpu, stack_version, user_id, username
select
    definition_id, if(definition_id is null, collection, null) as collection, gpu, stack_version, user_id, username,
    told.rank, told.submission_id, told.sol_score, told.latency_ms, told.submitted_at
from rank_news
where is_held_back
order by position
