-- Looks up users by id or current name. `who` is one such value or a list of them; null or an empty list gives no rows.
-- `account` is the given value as JSON. A value that matches nobody gives a row with a null user_id and username.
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
