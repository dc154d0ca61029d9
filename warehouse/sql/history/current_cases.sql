-- One row per case (input shape) of each current definition (benchmark problem). `terms` are the case's input sizes as
-- sorted `name=value` strings, by which timings are matched to the case.
-- Grain: definition, case_index
-- Storage: table
select definition, case_index, axes, axis_terms(axes) as terms, baseline_ms, sol_ms
from core.case_periods
where valid_to is null
order by definition, case_index
