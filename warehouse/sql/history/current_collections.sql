-- One row per collection and kind of reply that describes it, as last read. The list of collections states its size,
-- and its own reply names its kernels too.
-- Grain: kind, collection_id
-- Storage: temporary
select kind, collection_id, name as collection, kernel_count, kernel_ids, origin
from temp.subject_versions
inner join facts.collections using (content_id)
where valid_to is null
