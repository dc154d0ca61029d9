-- One row per kernel that the live list of kernels lacks. A reply may just be cut short, so a kernel that the list once
-- had is retired only when it has stayed away for a day, or when a collection of its confirms that it is gone.
-- Grain: definition
-- Storage: table
with memberships as (
    select kernel_id, unnest(collections) as collection, is_listed from core.kernels
),

sizes_left as (
    select collection, count(*) filter (where is_listed) as size from memberships group by collection
),

-- It states exactly the size that is left, or is gone itself.
confirming as (
    select collection
    from temp.current_collections
    inner join sizes_left using (collection)
    left join temp.list_members on kind = 'collection list' and id = collection_id
    where origin = 'live' and (stated_size = size or (size = 0 and missing_since is not null))
)

select
    definition,
    missing_since,
    coalesce(has_stayed_away, true)
        or kernel_id in (select kernel_id from memberships semi join confirming using (collection)) as is_retired
from core.kernels
left join temp.list_members on kind = 'kernel list' and id = kernel_id
where not is_listed and exists (select * from temp.list_members where kind = 'kernel list')
