-- One row per collection, and one for `all`. Its size is the most that any source gives, so that a warehouse which
-- holds only some of its definitions still divides by the right number. is_size_known says that a source
-- has stated the size or listed every kernel; otherwise the size is only what happens to be held.
-- Grain: collection
-- Storage: table
with latest_boards as (
    select name, content_id from core.boards where scope = 'collection' and valid_to is null
),

candidates as (
    select collection, count(*) as size, false as is_stated from core.counted_definitions group by collection
    union all
    select collection, coalesce(kernel_count, len(kernel_ids)), true from temp.current_collections
    union all
    select name, solved_total, true from rows_on('latest_boards')
),

sizes as (
    select collection, max(size) as definition_count, bool_or(is_stated and size is not null) as is_stated
    from candidates
    where collection <> 'all'
    group by collection
),

kernel_list as (
    select count(*) > 0 as is_read from temp.subject_versions where kind = 'kernel list'
)

select collection, definition_count, is_stated or kernel_list.is_read as is_size_known from sizes, kernel_list
union all
select
    'all',
    greatest((select count(*) from core.counted_definitions), (select sum(definition_count)::bigint from sizes)),
    kernel_list.is_read or exists (select * from temp.current_collections where kind = 'collection')
from kernel_list
