-- One row per team and board: the score and the estimated latency that the team needs to take the next place up, and
-- first place. A team's result is the best of its members'. The named table lists them as user_id, username and team.
create or replace macro team_headroom(members_table) as table
with teams as (
    select * from query_table(members_table) qualify row_number() over (partition by team order by user_id, username) = 1
),

best_entries as (
    select members.team, leaderboard.*
    from query_table(members_table) as members
    inner join leaderboard
        on members.user_id is not distinct from leaderboard.user_id and members.username = leaderboard.username
    qualify row_number() over (partition by team, definition, gpu, stack_version order by rank) = 1
),

complete as (
    select definition, gpu, stack_version, is_complete(doubts, null, null) as is_complete from core.doubts
),

group_sizes as (
    select definition, gpu, stack_version, count(*) as entrants from leaderboard group by all
),

-- A result under the speed-of-light bound (the latency that scores 1) is no target: the bound or timing may be wrong.
rivals as (
    select *, row_number() over (partition by definition, gpu, stack_version order by rank) as place
    from leaderboard
    where is_below_bound is not true
),

slots as (
    select *
    from teams
    cross join (select definition, definition_id, collection from core.known_definitions where is_counted)
    cross join (select distinct gpu, stack_version from group_sizes)
    left join group_sizes using (definition, gpu, stack_version)
    left join complete using (definition, gpu, stack_version)
    left join core.bounds using (definition, gpu)
),

targets as (
    select
        own.rank is not null and above.rank is null as is_leading,
        case when slots.is_complete then 0.5 end as score_without_leader,
        case when not is_leading and (slots.is_complete or leader.rank is not null) then latency_to_match(
            own.published_sol_score, own.latency_ms, leader.published_sol_score,
            coalesce(leader.latency_ms, baseline_geomean_ms), baseline_geomean_ms, sol_geomean_ms
        ) end as latency_to_first_ms,
        slots.definition_id,
        slots.definition,
        slots.gpu,
        slots.stack_version,
        slots.collection,
        case when own.rank is null then slots.user_id else own.user_id end as user_id,
        coalesce(own.username, slots.username) as username,
        own.rank,
        coalesce(slots.entrants, 0) as entrants,
        own.submission_id,
        own.published_sol_score,
        own.latency_ms,
        above.username as next_username,
        round(above.published_sol_score - coalesce(own.published_sol_score, 0), 6) as gap_to_next,
        -- The next place may have a lower latency than first place. But a latency that takes first place takes the next
        -- place too, so never ask for a lower latency than that.
        case when above.rank is not null then greatest(latency_to_first_ms, latency_to_match(
            own.published_sol_score, own.latency_ms, above.published_sol_score, above.latency_ms,
            baseline_geomean_ms, sol_geomean_ms
        )) end as estimated_latency_to_next_ms,
        leader.username as first_username,
        case when is_leading then 0 else round(
            coalesce(leader.published_sol_score, score_without_leader) - coalesce(own.published_sol_score, 0), 6
        ) end as gap_to_first,
        latency_to_first_ms as estimated_latency_to_first_ms,
        coalesce(slots.is_complete, false) as is_complete,
        coalesce(own.rank - 1, slots.entrants, 0) - coalesce(above.place, 0) as below_bound_ahead
    from slots
    left join best_entries as own
        on slots.definition = own.definition and slots.gpu = own.gpu and slots.stack_version = own.stack_version
        and slots.team = own.team
    asof left join rivals as above
        on slots.definition = above.definition and slots.gpu = above.gpu and slots.stack_version = above.stack_version
        and above.rank <= coalesce(own.rank - 1, slots.entrants)
    left join (select * from rivals where place = 1) as leader
        on slots.definition = leader.definition and slots.gpu = leader.gpu
        and slots.stack_version = leader.stack_version
)

select
    targets.* exclude (is_leading, score_without_leader, latency_to_first_ms, is_complete, below_bound_ahead),
    gap_to_next / own_collection.definition_count as collection_gain_to_next,
    gap_to_first / own_collection.definition_count as collection_gain_to_first,
    gap_to_first / overall.definition_count as overall_gain_to_first,
    is_complete,
    below_bound_ahead
from targets
left join core.collections as own_collection on targets.collection = own_collection.collection
left join core.collections as overall on overall.collection = 'all'
