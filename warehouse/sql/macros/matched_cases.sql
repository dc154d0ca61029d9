-- The case that each timing belongs to. The named table has run_id, position, definition, axes and baseline_ms;
-- the result has run_id, position and case_index, and leaves out timings that fit no case. Among cases with the same
-- axes a timing takes the nearest baseline; timings without one take the cases left over, in turn.
create or replace macro matched_cases(timings_table) as table
with timings as (
    select run_id, position, definition, axis_terms(axes) as terms, baseline_ms from query_table(timings_table)
),

candidates as (
    select timings.run_id, timings.position, timings.baseline_ms is not null as has_baseline, known.case_index
    from timings
    inner join core.current_cases as known on timings.definition = known.definition
    where list_has_all(known.terms, timings.terms)
    qualify rank() over (
        partition by timings.run_id, timings.position order by abs(known.baseline_ms - timings.baseline_ms)
    ) = 1
),

choices as (
    select run_id, position, has_baseline, list(case_index order by case_index) as fitting
    from candidates
    group by run_id, position, has_baseline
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
