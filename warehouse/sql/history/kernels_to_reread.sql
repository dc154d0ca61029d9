-- One row per kernel whose rankings were not fetched since stored replies were last lost in a repair or restore.
-- Grain: definition
-- Storage: table
select definition
from core.kernels
where exists (select * from facts.losses)
    and exists (select * from core.reads where origin = 'live')
    and definition not in (select definition from core.missing_kernels where is_retired)
    and definition not in (
        select name from kernel_boards()
        where origin = 'live' and valid_from > (select max(lost_at) from facts.losses)
    )
