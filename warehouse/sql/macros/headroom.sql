-- Where a user can gain score: one row per GPU, stack (version of the evaluation software) and definition (kernel),
-- attempted or not, with the greatest gain first and incomplete boards (which may lack results) last. `who` is a user's
-- id or current name, or a list of them for a team, whose best result counts. Null or an empty list means someone with
-- no results, and an unknown user is an error. The targets are the next place up and first place. gap_* is the score
-- needed to reach a target, and estimated_latency_* the latency that would take. collection_gain_* is what it would add
-- to the user's score in the definition's collection (set of kernels), and overall_gain_* over all kernels.
-- For a user without a result, the next place is last place. If nobody is ranked, the target is a score of 0.5; on an
-- incomplete board the leader is then unknown, so the gaps are null. Results faster than the bound (the latency that
-- scores 1) keep their ranks but are skipped as targets, and below_bound_ahead counts such results ahead of the user.
-- `in_collection := 'l1'` keeps only that collection's definitions and gives the gains in that collection, even for a
-- definition that is in several.
create or replace macro headroom(who, in_collection := 'all') as table
-- A list is one team. A single name that two users share gives two teams, one for each user.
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
    select targets.* replace (
        coalesce(asked.collection, targets.collection) as collection,
        coalesce(gap_to_next / definition_count, collection_gain_to_next) as collection_gain_to_next,
        coalesce(gap_to_first / definition_count, collection_gain_to_first) as collection_gain_to_first
    )
    from team_headroom('members') as targets
    left join asked using (definition)
    where in_collection in ('all', asked.collection)
)

select * from gains
order by
    is_complete desc, coalesce(collection_gain_to_first, overall_gain_to_first) desc, definition, gpu, stack_version,
    user_id
