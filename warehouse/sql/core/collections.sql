-- One row per collection, and one for `all`. Its size is the most that any source gives, so that a warehouse which
-- holds only some of its definitions still divides by the right number.
with known as (
    select definition, collection from core.kernels
    union
    select definition, collection from core.definitions
    union
    select definition, collection from core.current_ranks
),

members as (
    select * from known anti join core.retired_kernels using (definition)
),

claims as (
    select collection, count(*) as size from members group by collection
    union all
    select name, coalesce(kernel_count, len(kernel_ids))
    from staging.versions
    inner join facts.collections using (content_id)
    where valid_to is null
    union all
    select name, solved_total
    from core.boards
    inner join facts.board_rows using (content_id)
    where scope = 'collection' and valid_to is null
),

sizes as (
    select collection, max(size) as definition_count from claims where collection <> 'all' group by collection
)

select collection, definition_count from sizes
union all
select 'all', greatest((select count(*) from members), (select sum(definition_count)::bigint from sizes))
