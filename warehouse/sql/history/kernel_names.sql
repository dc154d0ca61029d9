-- One row per kernel id and name that the kernel has had. The name with the lowest `preference` is the current name.
-- The number says where the name was seen: in the current definition (1), the list of kernels (2), a board (3), a
-- submission (4), or an earlier definition or list (5). A placeholder for a missing name has 6.
-- Grain: kernel_id, name
-- Storage: temporary
with named as (
    select kernel_id, name, if(valid_to is null, 1, 5) as preference
    from temp.subject_versions
    inner join facts.definitions using (content_id)
    union all
    select kernel_id, name, if(valid_to is null, 2, 5)
    from temp.subject_versions
    inner join facts.kernels using (content_id)
    union all
    select scope_id, name, 3 from facts.boards where scope = 'kernel'
    union all
    select distinct kernel_id, kernel_name, 4 from facts.submissions
)

select kernel_id, coalesce(name, 'kernel-' || kernel_id) as name, min(if(name is null, 6, preference)) as preference
from named
where kernel_id is not null
group by all
