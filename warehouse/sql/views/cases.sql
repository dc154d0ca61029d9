-- One row per case (one shape of the inputs) of a kernel, with the latencies that now score 0.5 and 1 on that case.
-- Grain: definition, case_index
-- Storage: view
select definition, case_index, axes, baseline_ms, sol_ms from core.current_cases
