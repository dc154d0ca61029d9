-- One row per kernel that the live list of kernels lacks. A reply may just be cut short, so this counts only when the
-- kernel's collection, read live too, states exactly the size that is left.
-- Grain: definition
-- Storage: table
with listed as (
    select unnest(kernel_ids) as kernel_id
    from temp.subject_versions
    inner join facts.kernel_lists using (content_id)
    where valid_to is null
),

sizes_left as (
    select collection, count(*) as size from core.kernels semi join listed using (kernel_id) group by collection
),

stated_sizes as (
    select collection, kernel_count as size from temp.current_collections where origin = 'live' and kind = 'collection'
),

fully_listed as (
    select collection from sizes_left semi join stated_sizes using (collection, size)
)

select definition
from core.kernels
anti join listed using (kernel_id)
semi join fully_listed using (collection)
