-- One row per board result that no submission accounts for. A republisher's retraction does not overrule NVIDIA's
-- board, and only the latest board can vouch for a result whose submission now says otherwise.
with accounted as (
    select group_id, user_id, sol_score, latency_ms
    from core.scored_submissions as submissions
    where ineligible_reason is null or ineligible_reason in ('disqualified', 'withdrawn')
),

once_listed as (
    select submissions.group_id, submissions.user_id, past.sol_score, past.latency_ms
    from facts.submissions as past
    inner join core.scored_submissions as submissions using (submission_id)
    where past.content_id <> submissions.content_id or submissions.flaw is not null
),

unaccounted as (
    select * from staging.board_results anti join accounted using (group_id, user_id, sol_score, latency_ms)
)

select * from unaccounted where is_on_latest
union all
select * from unaccounted anti join once_listed using (group_id, user_id, sol_score, latency_ms)
where not is_on_latest and not is_revised
