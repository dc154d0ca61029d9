-- A user's rank has changed, on a board or in standings.
select * exclude (position, is_on_hold, announced)
from rank_news
where not is_on_hold and rank is distinct from previous_rank
order by position
