-- A user improved their best score on a kernel, but kept the same rank. First place gets a `record` event instead.
select * exclude (position, is_on_hold, announced)
from rank_news
where not is_on_hold and definition_id is not null and rank = previous_rank and rank > 1
    and cause = 'new_result' and sol_score > announced.sol_score
order by position
