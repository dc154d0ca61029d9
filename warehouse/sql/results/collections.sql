-- One row per collection, and one for `all`. Its size is the most that any source gives, so that a warehouse which
-- holds only some of its definitions still divides by the right number.
-- Grain: collection
-- Storage: table
with candidates as (
    select collection, count(*) as size from core.counted_definitions group by collection
    union all
    select collection, coalesce(kernel_count, len(kernel_ids)) from temp.current_collections
    union all
    select name, solved_total
    from core.boards
    inner join facts.board_rows using (content_id)
    where scope = 'collection' and valid_to is null
),

sizes as (
    select collection, max(size) as definition_count from candidates where collection <> 'all' group by collection
)

select collection, definition_count from sizes
union all
select
    'all',
    greatest((select count(*) from core.counted_definitions), (select sum(definition_count)::bigint from sizes))
