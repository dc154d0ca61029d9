-- A user's rank has changed, on a board or in standings.
select * exclude (position, is_held_back, told)
from rank_news
where not is_held_back and rank is distinct from previous_rank
order by position
