-- One row per user, with the current name.
-- Grain: user_id
-- Storage: temporary
select user_id, username from core.name_periods where valid_to is null
