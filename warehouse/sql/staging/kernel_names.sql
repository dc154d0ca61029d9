-- One row per kernel id and name that it has had. The least `preference` marks the current name.
with named as (
    select kernel_id, name, if(valid_to is null, 1, 5) as preference
    from staging.versions
    inner join facts.definitions using (content_id)
    union all
    select kernel_id, name, if(valid_to is null, 2, 5)
    from staging.versions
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
