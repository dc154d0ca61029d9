-- One row per disqualification or withdrawal to announce in the feed. `previous` is the warehouse as of the feed's last
-- events. If it lacks the result, the removal may be long past, and is announced only if it is later than the last
-- change that `previous` has of the kernel's boards. Once a result is disqualified, its withdrawal is not announced.
-- Grain: result_id
with earlier as (
    select result_id, kind from {previous}.core.removals
),

known_results as (
    select submission_id as result_id from {previous}.core.scored_submissions where not is_private
    union all
    select result_id from {previous}.core.results
),

removals as (
    select * from core.removals qualify row_number() over (partition by result_id order by kind, happened_at, how) = 1
)

select
    kind, definition_id, definition, collection, gpu, stack_version, user_id, username, submission_id, sol_score,
    disqualification_reason as remark
from removals
left join followed_kernels using (definition)
where not exists (
        select * from earlier where earlier.result_id = removals.result_id and earlier.kind in (removals.kind, 'disqualification')
    )
    and not coalesce(is_first_read or is_waiting, false)
    and (result_id in (select result_id from known_results) or happened_at > earlier_board_at)
