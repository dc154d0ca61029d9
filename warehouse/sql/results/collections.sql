-- One row per collection (a named set of definitions, or kernels), plus a row `all` that has every definition.
-- A user's score in a collection is a sum divided by definition_count. That count is the number of definitions we know,
-- or the size that the site states if greater, so it is right even if we have read only some definitions. is_size_known
-- says that a source has stated the size or listed every kernel.
-- A collection that the API stops listing gets missing_since. Its row goes after a day, or sooner if it has no kernels.
-- Grain: collection
-- Storage: table
with counted as (
    select definition, collections from core.known_definitions left join core.kernels using (definition) where is_counted
),

members as (
    select collection, list(definition order by definition) as definitions
    from (select definition, unnest(collections) as collection from counted)
    group by collection
),

on_boards as (
    select name as collection, max(solved_total) as solved_total from board_rows_at('collection', null::timestamp) group by name
),

-- If two collections have had the same name, take the collection that is still listed.
stated as (
    select collection, stated_size, missing_since, has_stayed_away
    from temp.current_collections
    left join temp.list_members on kind = 'collection list' and id = collection_id
    qualify row_number() over (partition by collection order by missing_since desc nulls first, collection_id) = 1
),

lists_read as (
    select bool_or(kind = 'kernel list') as has_kernel_list, bool_or(kind = 'collection') as has_collection_list
    from temp.subject_versions
),

named as (
    select
        collection,
        coalesce(members.definitions, []) as definitions,
        greatest(len(members.definitions), coalesce(stated_size, solved_total), 0) as definition_count,
        coalesce(stated_size, solved_total) is not null or coalesce(has_kernel_list, false) as is_size_known,
        missing_since
    from members
    full join stated using (collection)
    full join on_boards using (collection)
    cross join lists_read
    where collection <> 'all' and (missing_since is null or not (has_stayed_away or members.definitions is null))
)

select * from named
union all by name
select
    'all' as collection,
    (select coalesce(list(definition order by definition), []) from counted) as definitions,
    -- Count each known definition once, and add the members that collections state but that we have not seen.
    greatest((select count(*) from counted), (
        select len(list_distinct(flatten(list(definitions)))) + sum(definition_count - len(definitions))::bigint from named
    )) as definition_count,
    coalesce(has_kernel_list or has_collection_list, false) as is_size_known
from lists_read
