-- One row per kernel that the feed has announced as new.
-- Grain: definition_id
-- Storage: temporary
select distinct definition_id from facts.feed_events where kind = 'new_definition'
