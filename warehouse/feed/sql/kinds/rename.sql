-- One row per user with public results whose latest public name has changed. Two changes are not announced. The first
-- is a return to an older name because stored replies with the newer name were lost. The second is any change at the
-- first read of the API after only files were loaded, since the names in files may be long out of date.
with public_users as (
    select user_id from {previous}.core.scored_submissions where not is_private
    union select user_id from {previous}.core.results
    union select user_id from {previous}.core.collection_ranks
)

select user_id, latest.username, earlier.username as previous_username
from (select distinct on (user_id) * from core.name_periods where not is_private order by version desc) as latest
inner join (select distinct on (user_id) * from {previous}.core.name_periods where not is_private order by version desc)
    as earlier using (user_id)
semi join public_users using (user_id)
where latest.username <> earlier.username
    and latest.valid_from >= earlier.valid_from
    and (select max(read_level) from new_kernels) is not distinct from (select max(read_level) from previous_kernels)
order by user_id
