-- The current ranking. One row per definition (a kernel), GPU, stack (version of the evaluation software) and user.
-- Grain: definition, gpu, stack_version, user_id, username
-- Storage: table
select * from leaderboard_as_of(null::timestamp)
