-- One row per collection, GPU, stack and user: the current standings.
-- Grain: collection, gpu, stack_version, user_id, username
-- Storage: table
select * from standings_as_of(null::timestamp)
