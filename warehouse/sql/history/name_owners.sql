-- One row per name that exactly one user has ever had: how a submission without a user id finds its user.
-- Grain: username
-- Storage: temporary
select username, min(user_id) as user_id
from core.name_periods
group by username
having count(distinct user_id) = 1
