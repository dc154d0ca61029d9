-- Where a user, given by id or by current name, can gain: one row per GPU, stack and definition, attempted or not, with
-- the greatest gain first and incomplete boards last. A list of users is one team, whose best entry counts. An unknown
-- user is an error. An incomplete board without a known entrant has no gaps, since its leader is unknown. The next
-- place of a user without a result is the last one; where nobody is ranked, the target is the scoring baseline. gap_*
-- is the score to make up, estimated_latency_* the latency that it would take, and collection_gain_* and overall_gain_*
-- what that adds to the score in the definition's collection and in `all`. Results under the bound keep their ranks
-- but are no targets: `next` and `first` are among the others, and below_bound_ahead counts those passed over.
-- Null or an empty list stands for someone with no results. `in_collection := 'l1'` keeps that collection's definitions
-- and gives the gains in it, also of a definition that is in several.
create or replace macro headroom(who, in_collection := 'all') as table
-- Without a list, two users of one name are two teams.
with named as (
    select distinct
        user_id,
        coalesce(username, error(concat('no user has the id or the current name ', account))) as username,
        case when json_type(to_json(who)) = 'ARRAY' then 0 else coalesce(user_id, 0) end as team
    from named_users(who)
),

members as (
    select * from named
    union all
    select null, null, 0 where not exists (from named)
),

asked as (
    select collection, definition_count, unnest(definitions) as definition
    from core.collections
    where collection = in_collection and collection <> 'all'
),

gains as (
    select gaps.* replace (
        coalesce(asked.collection, gaps.collection) as collection,
        coalesce(gap_to_next / definition_count, collection_gain_to_next) as collection_gain_to_next,
        coalesce(gap_to_first / definition_count, collection_gain_to_first) as collection_gain_to_first
    )
    from team_headroom('members') as gaps
    left join asked using (definition)
    where in_collection in ('all', asked.collection)
)

select * from gains
order by
    is_complete desc, coalesce(collection_gain_to_first, overall_gain_to_first) desc, definition, gpu, stack_version,
    user_id
