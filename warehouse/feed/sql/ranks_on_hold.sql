-- Ranks that the feed (the log of events for subscribers) has announced, and that differ now only because a repair or a
-- restore removed replies from the archive. Such a difference is not a real move. So the announced ranks are saved with
-- the job's events as told_ranks, and later jobs compare against them until the lost boards have been read again.
-- Grain: definition_id, collection, gpu, stack_version, user_id, username
select
    definition_id, if(definition_id is null, collection, null) as collection, gpu, stack_version, user_id, username,
    announced.rank, announced.submission_id, announced.sol_score, announced.latency_ms, announced.submitted_at
from rank_news
where is_on_hold
order by position
