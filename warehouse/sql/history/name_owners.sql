-- One row per username that exactly one user has ever had. A submission without a user id finds its user here.
-- Grain: username
-- Storage: temporary
select username, min(user_id) as user_id
from core.name_periods
group by username
having count(distinct user_id) = 1
