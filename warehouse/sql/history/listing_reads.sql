-- One row per stretch of a kernel's live listing that was read without a hole. An export drops the reads that saw only
-- private rows, so read_at may be null.
-- Grain: read_id, position
-- Storage: temporary
select listing_spans.*, kernels.definition, reads.read_at
from facts.listing_spans
inner join core.kernels using (kernel_id)
left join core.reads using (read_id)
