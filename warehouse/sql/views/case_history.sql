-- One row per version of a case (an input shape of a kernel). A new version starts when the case's bound (the latency
-- that scores 1) or its baseline (the latency that scores 0.5) changes.
-- Grain: definition, case_index, valid_from, valid_to, document, axes, baseline_ms, sol_ms
-- Storage: view
select * exclude (first_version) from core.case_periods
