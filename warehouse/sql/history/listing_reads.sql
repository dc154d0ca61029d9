-- One row per stretch of a kernel's listing (the API's list of its submissions) that was read without a gap.
-- Grain: read_id, position
-- Storage: temporary
select listing_spans.*, kernels.definition, reads.read_at
from facts.listing_spans
inner join core.kernels using (kernel_id)
inner join core.reads using (read_id)
