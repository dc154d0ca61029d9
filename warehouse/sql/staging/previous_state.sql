-- What the feed has accounted for so far: feed_state of an earlier build. Empty if the feed begins with this one.
-- Grain: none
-- Storage: temporary
select * from facts.feed_baseline
