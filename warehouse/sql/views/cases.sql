-- One row per case (one shape of the inputs) of a definition, with its current baseline and bound.
-- Grain: definition, case_index
-- Storage: view
select definition, case_index, axes, baseline_ms, sol_ms from core.current_cases
