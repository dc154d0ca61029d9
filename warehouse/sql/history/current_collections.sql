-- One row per collection (a set of kernels), as last read. The API's list of collections gives only each one's size;
-- the reply for a single collection also names its kernels. A file loaded without a date counts as the oldest data.
-- Grain: collection_id
-- Storage: temporary
with latest_read as (
    select *, (origin <> 'undated', valid_from, kind) as recency
    from temp.subject_versions
    inner join facts.collections using (content_id)
    where valid_to is null
)

select
    collection_id,
    arg_max(name, recency) as collection,
    arg_max(coalesce(kernel_count, len(kernel_ids)), recency) as stated_size,
    arg_max(kernel_ids, recency) as kernel_ids,
    arg_max(origin, recency) as origin
from latest_read
group by collection_id
