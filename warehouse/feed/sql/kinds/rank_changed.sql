-- A user's rank has changed, on one kernel's board or in the standings (ranks over a set of kernels).
select * exclude (position, is_on_hold, announced)
from rank_news
where not is_on_hold and rank is distinct from previous_rank
order by position
