-- First place on a kernel has a new holder, or its holder has a different result. There is no event if NVIDIA only
-- rescored the holder's result, an upgrade of our code corrected it, or the leading result moved to another account.
select * exclude (position, is_on_hold, announced)
from rank_news
where not is_on_hold and definition_id is not null and rank = 1
    and (previous_rank is distinct from 1 or cause not in ('rescore', 'correction'))
    and not (cause is not distinct from 'new_owner' and (definition_id, gpu, stack_version) in (
        select (definition_id, gpu, stack_version) from rank_news
        where definition_id is not null and previous_rank = 1 and cause = 'new_owner'
    ))
order by position
