-- The standings that follow from a table of `leaderboard` rows, which are those of a moment, or of now if it is null.
-- Scores are added in millionths, so that equal sums tie exactly.
create or replace macro ranked_totals(ranks_table, moment) as table
with counted as (
    select unnest(list_distinct([collection, 'all'])) as counted_in, *
    from query_table(ranks_table)
    anti join core.retired_kernels using (definition)
),

totals as (
    select
        counted_in as collection,
        gpu,
        stack_version,
        user_id,
        username,
        sum(round(published_sol_score * 1e6)::bigint)::double as millionths,
        count(*) as solved_count,
        max(submitted_at) as last_submitted_at
    from counted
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

boards_then as (
    select name as collection, gpu, stack_version, content_id
    from core.boards
    where scope = 'collection' and case
        when moment is null then valid_to is null
        else valid_from <= moment and (valid_to is null or valid_to > moment)
    end
),

published as (
    select
        collection,
        gpu,
        stack_version,
        user_id,
        users.username,
        board_rows.rank as published_rank,
        board_rows.sol_score as published_sol_score,
        board_rows.solved_count as published_solved_count
    from rows_on('boards_then') as board_rows
    inner join (select * from core.name_periods where valid_to is null) as users using (user_id)
),

complete as (
    select collection, gpu, stack_version, complete_from
    from core.complete_collection_spans
    where case
        when moment is null then complete_until is null
        else complete_from <= moment and (complete_until is null or complete_until > moment)
    end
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
    complete.complete_from is not null as is_complete
from ranked
full join published using (collection, gpu, stack_version, user_id)
left join core.collections using (collection)
left join complete using (collection, gpu, stack_version)
