-- One row per user and period under one name.
-- username: The name in this period.
select * from core.user_names
