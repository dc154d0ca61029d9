-- One row per user and period under one name.
-- Grain: user_id, username, valid_from, valid_to
-- Storage: view
-- username: The name in this period.
select user_id, username, valid_from, valid_to from core.name_periods
