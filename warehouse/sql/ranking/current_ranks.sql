-- One row per definition, GPU, stack and user: the current ranking.
-- Grain: definition, gpu, stack_version, user_id, username
-- Storage: table
select * from leaderboard_as_of(null::timestamp)
