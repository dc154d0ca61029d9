-- One row per kernel that the API's list of kernels lacks. is_retired says that the kernel is taken to be gone. The
-- reply may just have been cut short, so a kernel that was once listed is retired only after a day, or when one of its
-- collections (sets of kernels) confirms the loss. A kernel that was never on the list is retired at once.
-- Grain: definition
-- Storage: table
with memberships as (
    select kernel_id, unnest(collections) as collection, is_listed from core.kernels
),

sizes_left as (
    select collection, count(*) filter (where is_listed) as size from memberships group by collection
),

-- A collection confirms the loss once its stated size has dropped to the number of its kernels that are still listed,
-- or once the collection and all its kernels are missing.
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
