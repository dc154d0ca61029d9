-- Runs checked_scores on the named table, and keeps the columns that the views `result_checks` and `score_checks` show.
create or replace macro score_intervals(runs_table) as table
select
    submission_id, sol_score as published_sol_score, score_low, score_high, is_possible, definition, gpu, stack_version,
    user_id, username
from checked_scores(runs_table)
