-- One row per collection, GPU, stack and user: the current standings.
-- Grain: collection, gpu, stack_version, user_id, username
-- Storage: table
select *
from ranked_totals('core.current_ranks', null::timestamp)
order by collection, gpu, stack_version, rank, published_rank
