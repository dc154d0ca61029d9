-- For each result in the named table, the range of scores that its timings allow, and whether its score is in it.
create or replace macro score_intervals(runs_table) as table
select
    submission_id, sol_score as published_sol_score, score_low, score_high, is_possible, definition, gpu, stack_version,
    user_id, username
from checked_scores(runs_table)
