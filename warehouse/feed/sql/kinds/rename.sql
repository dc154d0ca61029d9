-- A public user who has a newer name. An older one comes back only when reads are lost, and the names in files are no
-- match for those of a first live read.
with public_users as (
    select user_id from {previous}.core.scored_submissions where not is_private
    union select user_id from {previous}.core.results
    union select user_id from {previous}.core.collection_ranks
)

select user_id, latest.username, earlier.username as previous_username
from (select * from core.name_periods where valid_to is null) as latest
inner join (select * from {previous}.core.name_periods where valid_to is null) as earlier using (user_id)
semi join public_users using (user_id)
where latest.username <> earlier.username
    and latest.valid_from >= earlier.valid_from
    and (select max(read_level) from new_kernels) is not distinct from (select max(read_level) from previous_kernels)
order by user_id
