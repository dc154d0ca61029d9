-- The standings (users ranked by total score) of each collection of kernels at a moment (now if null), beside NVIDIA's
-- published standings. Scores are added as whole millionths, so that equal sums tie exactly.
create or replace macro ranked_totals(moment) as table
with members as (
    select collection, unnest(definitions) as definition from core.collections
),

totals as (
    select
        members.collection,
        gpu,
        stack_version,
        user_id,
        username,
        sum(round(sol_score * 1e6)::bigint)::double as millionths,
        count(*) as solved_count,
        count(*) filter (where is_below_bound) as below_bound_count,
        sum(case when is_below_bound then 0 else round(sol_score * 1e6)::bigint end)::double as millionths_within_bound,
        max(submitted_at) as last_submitted_at
    from entries_at(moment)
    inner join members using (definition)
    group by all
),

ranked as (
    select
        *,
        row_number() over (
            partition by collection, gpu, stack_version
            order by rank_order(millionths, last_submitted_at) desc, user_id, username
        ) as rank
    from totals
),

-- A collection that the site has removed is left out, since its standings are no longer read.
published as (
    select
        name as collection,
        gpu,
        stack_version,
        user_id,
        users.username,
        board_rows.rank as published_rank,
        board_rows.sol_score as published_sol_score,
        board_rows.solved_count as published_solved_count
    from board_rows_at('collection', moment) as board_rows
    semi join core.collections on name = collections.collection
    inner join (select * from core.name_periods where valid_to is null) as users using (user_id)
)

select
    collection,
    gpu,
    stack_version,
    rank,
    user_id,
    coalesce(ranked.username, published.username) as username,
    millionths / 1e6 / definition_count as sol_score,
    solved_count,
    definition_count,
    last_submitted_at,
    published_rank,
    published_sol_score,
    published_solved_count,
    below_bound_count,
    millionths_within_bound / 1e6 / definition_count as sol_score_within_bound
from ranked
full join published using (collection, gpu, stack_version, user_id)
left join core.collections using (collection)
