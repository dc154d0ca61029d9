-- First place on a kernel has a new holder, or its holder has another result.
select * exclude (position, is_held_back, told)
from rank_news
where not is_held_back and definition_id is not null and rank = 1
    and (previous_rank is distinct from 1 or cause not in ('rescore', 'correction'))
order by position
