-- One row per kernel id seen in any source, even if its definition was never read. `definition` is the kernel's name,
-- made unique. If two kernels share a name, the kernel that is still listed keeps it, or else the lower id does, and
-- the other becomes `name#id`. A kernel may be in several `collections`, and `collection` is the first of them.
-- Grain: kernel_id
-- Storage: table
with names as (
    select kernel_id, arg_min(name, (preference, name)) as name, list(name order by name) as aliases
    from temp.kernel_names
    group by kernel_id
),

tags as (
    select kernel_id, arg_max(collections, (origin <> 'undated', valid_from, collections)) as collections
    from temp.subject_versions
    inner join (
        select content_id, kernel_id, collections from facts.kernels
        union all
        select content_id, kernel_id, collections from facts.definitions
    ) using (content_id)
    where valid_to is null
    group by kernel_id
),

-- A kernel's tags normally name its collections. A collection's own list of members may come from a stale file, so it
-- is used only in two cases: no kernel's tags name the collection, or this kernel's tags are unknown.
named_by_collections as (
    select kernel_id, list(collection order by collection) as collections
    from (select unnest(kernel_ids) as kernel_id, collection from temp.current_collections)
    left join tags using (kernel_id)
    where tags.collections is null or collection not in (select unnest(collections) from tags)
    group by kernel_id
),

listed as (
    select id as kernel_id from temp.list_members where kind = 'kernel list' and missing_since is null
)

select
    kernel_id,
    if(
        row_number() over (partition by name order by kernel_id in (select kernel_id from listed) desc, kernel_id) = 1,
        name,
        name || '#' || kernel_id
    ) as definition,
    aliases,
    list_concat(tags.collections, named_by_collections.collections) as collections,
    coalesce(tags.collections[1], named_by_collections.collections[1]) as collection,
    kernel_id in (select kernel_id from listed) as is_listed
from names
left join tags using (kernel_id)
left join named_by_collections using (kernel_id)
