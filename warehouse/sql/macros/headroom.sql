-- Where a user, given by id or by current name, can gain: one row per GPU, stack and definition, attempted or not, with
-- the greatest gain first and incomplete boards last. A list of users is one team, whose best entry counts. An unknown
-- user is an error. An incomplete board without a known entrant has no gaps, since its leader is unknown. The next
-- place of a user without a result is the last one; where nobody is ranked, the target is the scoring baseline. gap_*
-- is the score to make up, estimated_latency_* the latency that it would take, and collection_gain_* and overall_gain_*
-- what that adds to the score in the definition's collection and in `all`. Results under the bound keep their ranks
-- but are no targets: `next` and `first` are among the others, and below_bound_ahead counts those passed over.
create or replace macro headroom(who) as table
with asked as (
    select unnest(
        case when json_type(to_json(who)) = 'ARRAY' then json_extract(to_json(who), '$[*]') else [to_json(who)] end
    ) as account
),

users as (
    select user_id, username from user_names where valid_to is null
    union
    select user_id, username from core.scored_submissions where user_id is null
),

-- Without a list, two users of one name are two teams.
members as (
    select distinct
        user_id,
        coalesce(username, error(concat('no user has the id or the current name ', account))) as username,
        case when json_type(to_json(who)) = 'ARRAY' then 0 else coalesce(user_id, 0) end as team
    from asked
    left join users on (account ->> '$') = case json_type(account) when 'VARCHAR' then username else user_id::varchar end
)

select * from team_headroom('members')
order by
    is_complete desc, coalesce(collection_gain_to_first, overall_gain_to_first) desc, definition, gpu, stack_version,
    user_id
