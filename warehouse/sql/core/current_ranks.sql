-- One row per group and user: the current ranking.
select * from ranked_results(null::timestamp) order by definition, gpu, stack_version, rank
