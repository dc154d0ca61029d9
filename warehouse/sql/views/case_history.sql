-- One row per version of a case. A moved bound or baseline starts a new version.
select * from core.case_history
