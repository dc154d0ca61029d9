-- A kernel whose speed-of-light bounds or scoring baselines have changed since the previous build.
with changes as (
    select
        *,
        [sol_ms[position] / nullif(ms, 0) - 1 for ms, position in earlier_sol_ms] as bound_changes,
        [baseline_ms[position] / nullif(ms, 0) - 1 for ms, position in earlier_baseline_ms] as baseline_changes,
        concat_ws(
            ', and ',
            'the speed-of-light bound ' || spell_moves(bound_changes),
            'the scoring baseline ' || spell_moves(baseline_changes)
        ) as moves
    from followed_kernels
    where not is_first_read and not is_waiting and (sol_ms, baseline_ms) <> (earlier_sol_ms, earlier_baseline_ms)
)

select definition_id, definition, collection, gpu, concat('Over its ', len(bound_changes), ' cases, ', moves, '.') as remark
from changes
left join (select definition, gpu from core.bounds) using (definition)
where moves <> ''
order by definition_id
