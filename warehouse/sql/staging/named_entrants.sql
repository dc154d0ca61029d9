-- One row per name on a submission without a user id. It joins the one user who has had exactly that name, or else
-- stands as its own entrant, under a negative number that never leaves the core schema.
with names as (
    select distinct username
    from core.submission_versions
    inner join facts.submissions using (content_id)
    where user_id is null
),

owners as (
    select username, min(user_id) as user_id from core.user_names group by username having count(distinct user_id) = 1
)

select username, user_id, coalesce(user_id, -row_number() over (order by username)) as entrant
from names
left join owners using (username)
