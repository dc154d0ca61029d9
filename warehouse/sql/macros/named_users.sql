-- The users that an id, a current name or a list of them stands for. One that fits nobody has only its `account`, the
-- JSON value that was given. Null and an empty list name nobody.
create or replace macro named_users(who) as table
with asked as (
    select unnest(case when json_type(given) = 'ARRAY' then json_extract(given, '$[*]') else [given] end) as account
    from (select coalesce(to_json(who), '[]')::json as given)
),

users as (
    select user_id, username from user_names where valid_to is null
    union
    select user_id, username from core.scored_submissions where user_id is null
)

select account, user_id, username
from asked
left join users on (account ->> '$') = case json_type(account) when 'VARCHAR' then username else user_id::varchar end
