-- One row per version of a case. A moved bound or baseline starts a new version.
-- Grain: none
-- Storage: view
select * exclude (first_version) from core.case_periods
