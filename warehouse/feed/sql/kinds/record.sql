-- First place on a kernel has a new holder, or its holder has a different result. It is no new record if the holder's
-- result was only rescored or corrected, or if the leading result only passed to a new owner.
select * exclude (position, is_on_hold, announced)
from rank_news
where not is_on_hold and definition_id is not null and rank = 1
    and (previous_rank is distinct from 1 or cause not in ('rescore', 'correction'))
    and not (cause is not distinct from 'new_owner' and (definition_id, gpu, stack_version) in (
        select (definition_id, gpu, stack_version) from rank_news
        where definition_id is not null and previous_rank = 1 and cause = 'new_owner'
    ))
order by position
