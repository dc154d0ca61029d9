-- One row per group (definition, GPU and stack) and user: that user's best result, ranked by NVIDIA's rule. Results
-- come from eligible submissions and from the group's published boards. Where they differ, the latest read wins.
-- Grain: definition, gpu, stack_version, user_id, username
-- Storage: view
select * from core.current_ranks
