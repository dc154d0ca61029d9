-- One row per kernel that the live list of kernels no longer has. A reply may just be cut short, so this counts only
-- when the kernel's collection, read live too, states exactly the size that is left.
with listed as (
    select unnest(kernel_ids) as kernel_id
    from staging.versions
    inner join facts.kernel_lists using (content_id)
    where valid_to is null
),

sizes_left as (
    select collection, count(*) as size from core.kernels semi join listed using (kernel_id) group by collection
),

stated_sizes as (
    select name as collection, kernel_count as size
    from staging.versions
    inner join facts.collections using (content_id)
    where valid_to is null and origin = 'live' and kind = 'collection'
)

select definition
from core.kernels
anti join listed using (kernel_id)
semi join (select * from sizes_left intersect select * from stated_sizes) using (collection)
