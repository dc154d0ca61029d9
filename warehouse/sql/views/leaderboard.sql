-- One row per group (definition, GPU and stack) and user: that user's best result, ranked by NVIDIA's rule. It draws
-- on eligible submissions and on the group's latest board.
select * from core.current_ranks
