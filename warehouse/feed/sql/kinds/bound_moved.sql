-- A kernel whose bounds (the latencies that score 1) or baselines (0.5) have changed since the warehouse's last build.
with changes as (
    select *, [
        struct_pack(
            old_sol_ms := earlier_sol_ms[i], sol_ms := sol_ms[i],
            old_baseline_ms := earlier_baseline_ms[i], baseline_ms := baseline_ms[i]
        )
        for i in range(1, len(sol_ms) + 1)
        if sol_ms[i] <> nullif(earlier_sol_ms[i], 0) or baseline_ms[i] <> nullif(earlier_baseline_ms[i], 0)
    ] as moved
    from followed_kernels
)

select definition_id, definition, collection, gpu, spell_moved_bounds(moved) as remark
from changes
left join core.bounds using (definition)
where len(moved) > 0 and not is_first_read and not is_waiting
order by definition_id
