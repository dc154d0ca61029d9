-- One row per moment at which the top 10 of a group (a kernel, GPU and evaluator version) changed, with its users and
-- results before and after, best first. Of the entries (users' best results) that came or went, the best is the cause.
-- Grain: group_id, happened_at
-- Storage: table
with entries as materialized (
    select entries.*, sort_key, ended_at, end_cause from core.entries inner join core.results using (result_id)
),

moves as (
    select group_id, valid_from as happened_at, 'new_result' as cause, result_id, sort_key from entries
    union all
    select group_id, valid_to, end_cause, result_id, sort_key from entries
    where valid_to = ended_at and end_cause in ('disqualification', 'withdrawal')
),

moments as (
    select group_id, happened_at, arg_max(cause, sort_key) as cause, arg_max(result_id, sort_key) as cause_result_id
    from moves
    group by group_id, happened_at
),

-- An entry can never reach the top 10 if ten better entries were there before it and never end. Leaving such entries
-- out keeps the join below small on a board with hundreds of users.
contenders as materialized (
    select * from entries
    qualify sort_key >= coalesce(
        (max(sort_key, 10) filter (where valid_to is null) over (partition by group_id order by valid_from))[10], sort_key
    )
),

-- The top 10 can change only when a contender comes or goes.
tops as (
    select
        steps.group_id, since, arg_max(entrant_id, sort_key, 10) as entrants, arg_max(result_id, sort_key, 10) as results
    from (select distinct group_id, unnest([valid_from, valid_to]) as since from contenders) as steps
    left join contenders on steps.group_id = contenders.group_id and holds_at(valid_from, valid_to, since)
    where since is not null
    group by steps.group_id, since
)

select
    moments.*,
    lag(entrants) over in_order as entrants_before,
    lag(results) over in_order as results_before,
    entrants as entrants_after,
    results as results_after
from moments
asof left join tops on moments.group_id = tops.group_id and happened_at >= since
window in_order as (partition by moments.group_id order by happened_at)
qualify results_before is distinct from results_after
