-- One row per result that the feed has announced as withdrawn.
-- Grain: definition_id, user_id, submission_id, sol_score
-- Storage: temporary
select distinct definition_id, user_id, submission_id, sol_score from facts.feed_events where kind = 'withdrawal'
