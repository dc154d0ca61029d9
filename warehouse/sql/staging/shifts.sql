-- One row per moment at which a group's top 10 changed, for any cause.
select *
from (select * from staging.result_shifts union all by name select * from staging.rescore_shifts)
where results_before is distinct from results_after
