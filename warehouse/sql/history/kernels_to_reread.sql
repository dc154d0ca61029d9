-- One row per kernel whose rankings were not read from the API since a repair or a restore last lost archived data.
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
