-- One row per group and user: the current ranking.
-- Grain: definition, gpu, stack_version, user_id, username
-- Storage: table
select * from ranked_results(null::timestamp) order by definition, gpu, stack_version, rank
