-- Describes a change to the latencies at which test cases score 1 (the bound) and 0.5 (the baseline), as in `The
-- speed-of-light bound moved on 1 case. The bound fell by 10.0%.` `moved` has a struct for each case that changed.
create or replace macro spell_moved_bounds(moved) as
concat(
    'The ',
    concat_ws(
        ' and ',
        case when [c.sol_ms for c in moved] is distinct from [c.old_sol_ms for c in moved] then 'speed-of-light bound' end,
        case when [c.baseline_ms for c in moved] is distinct from [c.old_baseline_ms for c in moved] then 'scoring baseline' end
    ),
    ' moved on ', len(moved), case when len(moved) = 1 then ' case.' else ' cases.' end,
    ' The bound ' || spell_moves([c.sol_ms / nullif(c.old_sol_ms, 0) - 1 for c in moved]) || '.',
    ' The baseline ' || spell_moves([c.baseline_ms / nullif(c.old_baseline_ms, 0) - 1 for c in moved]) || '.'
)
