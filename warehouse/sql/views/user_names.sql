-- One row per period in which a user kept the same name.
-- Grain: user_id, username, valid_from, valid_to
-- Storage: view
-- username: The name in this period.
select user_id, username, valid_from, valid_to from core.name_periods
