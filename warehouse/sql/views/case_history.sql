-- One row per version of a case (an input shape of a kernel). A changed bound or baseline starts a new version.
-- Grain: definition, case_index, valid_from, valid_to, document, axes, baseline_ms, sol_ms
-- Storage: view
select * exclude (first_version) from core.case_periods
