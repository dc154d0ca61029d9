-- A user has a better result on a board, and the same rank. In first place this is announced as a record instead.
select * exclude (position, is_on_hold, announced)
from rank_news
where not is_on_hold and definition_id is not null and rank = previous_rank and rank > 1
    and cause = 'new_result' and sol_score > announced.sol_score
order by position
