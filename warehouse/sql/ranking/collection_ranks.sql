-- The current ranking over each collection (a set of kernels), per GPU and stack (version of the evaluation software).
-- Grain: collection, gpu, stack_version, user_id, username
-- Storage: table
select * from standings_as_of(null::timestamp)
