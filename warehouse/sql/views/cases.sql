-- One row per case (one shape of the inputs) of a definition, with its current baseline and bound.
select definition, case_index, axes, baseline_ms, sol_ms from core.cases
