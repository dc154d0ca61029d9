-- Finds the case (input shape) of each timing. The named table has run_id, position, definition, axes and baseline_ms.
-- The output has run_id, position and case_index, without the timings that fit no case. If several cases have the same
-- axes, a timing goes to the case with the nearest baseline_ms (the latency that scores 0.5). Timings without a
-- baseline_ms take the other cases in turn.
create or replace macro matched_cases(timings_table) as table
with timings as (
    select run_id, position, definition, axes, baseline_ms from query_table(timings_table)
),

-- Many runs share the same definition, axes and baseline, so each such combination is matched only once.
shapes as (
    select *, axis_terms(axes) as terms from (select distinct definition, axes, baseline_ms from timings)
),

candidates as (
    select shapes.definition, shapes.axes, shapes.baseline_ms as given_ms, known.case_index
    from shapes
    inner join core.current_cases as known on shapes.definition = known.definition
    where list_has_all(known.terms, shapes.terms)
    qualify rank() over (
        partition by shapes.definition, shapes.axes, shapes.baseline_ms order by abs(known.baseline_ms - shapes.baseline_ms)
    ) = 1
),

choices as (
    select run_id, position, baseline_ms is not null as has_baseline, fitting
    from timings
    inner join (select * exclude (case_index), list(case_index order by case_index) as fitting from candidates group by all)
        as fits on timings.definition = fits.definition and timings.axes = fits.axes
        and baseline_ms is not distinct from given_ms
),

by_baseline as (
    select run_id, position, fitting[(row_number() over turns - 1) % len(fitting) + 1] as case_index
    from choices
    where has_baseline
    window turns as (partition by run_id, fitting order by position)
),

taken_cases as (
    select run_id, list(case_index) as taken from by_baseline group by run_id
),

leftovers as (
    select
        run_id,
        position,
        fitting,
        [fit for fit in fitting if taken is null or not list_contains(taken, fit)] as unclaimed
    from choices
    left join taken_cases using (run_id)
    where not has_baseline
)

select run_id, position, case_index from by_baseline
union all
select run_id, position, coalesce(unclaimed[(row_number() over turns - 1) % len(unclaimed) + 1], fitting[1])
from leftovers
window turns as (partition by run_id, fitting order by position)
