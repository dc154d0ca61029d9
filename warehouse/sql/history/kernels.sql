-- One row per kernel id met anywhere, even if its definition is unknown. `definition` is unique: should two kernels
-- share a name, it goes to the one that is still listed, else to the earlier, and the other gets its id appended.
-- Grain: kernel_id
-- Storage: table
with names as (
    select kernel_id, arg_min(name, (preference, name)) as name, list(name order by name) as aliases
    from temp.kernel_names
    group by kernel_id
),

-- The definition says best which collection a kernel is in, then the list of kernels, then the collection itself.
memberships as (
    select kernel_id, collection, 1 as preference
    from temp.subject_versions
    inner join facts.definitions using (content_id)
    where valid_to is null
    union all
    select kernel_id, collection, 2
    from temp.subject_versions
    inner join facts.kernels using (content_id)
    where valid_to is null
    union all
    select unnest(kernel_ids), collection, 3 from temp.current_collections
),

collected as (
    select kernel_id, arg_min(collection, (preference, collection)) as collection
    from memberships
    group by kernel_id
),

listed as (
    select unnest(kernel_ids) as kernel_id
    from temp.subject_versions
    inner join facts.kernel_lists using (content_id)
    where valid_to is null
)

select
    kernel_id,
    if(
        row_number() over (partition by name order by kernel_id in (select kernel_id from listed) desc, kernel_id) = 1,
        name,
        name || '#' || kernel_id
    ) as definition,
    aliases,
    collection,
    kernel_id in (select kernel_id from listed) as is_listed
from names
left join collected using (kernel_id)
