-- One row per group (definition, GPU and stack) and user: that user's best result, ranked by NVIDIA's rule. It draws
-- on eligible submissions and on the group's boards, by the newest word.
-- Grain: definition, gpu, stack_version, user_id, username
-- Storage: view
select * from core.current_ranks
