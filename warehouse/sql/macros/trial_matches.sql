-- Gives each trial (one local timing) the case_index of its test case, and drops trials that fit no case. A trial fits
-- the cases with its axes (input sizes), and several cases may have the same axes. Trials with the same uuid
-- belong to the same case. Trials without a uuid are dealt to such cases in turn, and any left after the last full
-- round go to the cases whose timer failed. For example, cases 0 and 1 share their axes, there are three trials, and
-- the timer failed in the second. The third trial is then a retry of case 1, although it would be case 0's turn.
create or replace macro trial_matches(trials_table) as table
with with_optional_columns as (
    select * from query_table(trials_table)
    union all by name
    select null::varchar as uuid, null::varchar as log where false
),

trials as (
    select
        run_id, position, definition, axes, baseline_ms, status, latency_ms, uuid,
        case when uuid is null then position else min(position) over (partition by run_id, axes, uuid) end as first_position,
        coalesce(status = 'RUNTIME_ERROR' and regexp_matches(
            log, 'Expected kernel activity sequence not found|No timing results for methodology: cupti'
        ), false) as is_timer_failure
    from with_optional_columns
),

first_trials as (
    select * from trials where position = first_position
),

matched as (
    select
        trials.* exclude (axes),
        case_index,
        row_number() over (partition by run_id, case_index order by position) as round_number,
        count(*) over (partition by run_id, case_index) as round_count
    from trials
    inner join (select run_id, position as first_position, case_index from matched_cases('first_trials'))
        using (run_id, first_position)
),

rounds as (
    select *, uuid is null and round_number > min(round_count) over (partition by run_id, axes) as is_retry
    from matched
    inner join cases using (definition, case_index)
),

untimed as (
    select run_id, axes, case_index, row_number() over (partition by run_id, axes order by case_index) as turn
    from rounds
    where not is_retry
    group by run_id, axes, case_index
    having bool_and(is_timer_failure)
),

retries as (
    select run_id, axes, position, row_number() over (partition by run_id, axes order by position) as turn
    from rounds
    where is_retry and not is_timer_failure
)

select run_id, position, coalesce(retried.case_index, rounds.case_index) as case_index, status, latency_ms, is_timer_failure
from rounds
left join (select run_id, position, case_index from retries inner join untimed using (run_id, axes, turn)) as retried
    using (run_id, position)
