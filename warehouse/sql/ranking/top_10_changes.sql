-- One row per moment at which a group's top 10 changed, for any cause.
-- Grain: none
-- Storage: temporary
select *
from (select * from temp.top_10_by_result union all by name select * from temp.top_10_by_rescore)
where results_before is distinct from results_after
