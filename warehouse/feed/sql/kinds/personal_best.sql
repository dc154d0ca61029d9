-- A user has a better result on a board, and the same rank. In first place that is told as a record.
select * exclude (position, is_held_back, told)
from rank_news
where not is_held_back and definition_id is not null and rank = previous_rank and rank > 1
    and cause = 'new_result' and sol_score > told.sol_score
order by position
