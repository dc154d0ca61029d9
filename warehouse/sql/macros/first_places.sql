-- One row per change of first place in a group (a kernel, GPU and version of the evaluation software), with the time of
-- the next change. result_id is null while the board is empty.
create or replace macro first_places() as table
select
    group_id,
    happened_at,
    lead(happened_at) over (partition by group_id order by happened_at) as held_until,
    cause,
    results_after[1] as result_id,
    results_before[1] as previous_result_id
from core.top_10
where results_after[1] is distinct from results_before[1]
