-- One row per current case. `terms` are its axes in the form in which timings are matched.
-- Grain: definition, case_index
-- Storage: table
select definition, case_index, axes::json as axes, axis_terms(axes) as terms, baseline_ms, sol_ms
from temp.case_versions
where valid_to is null
order by definition, case_index
