-- One row per board result that no submission accounts for.
-- Grain: group_id, user_id, sol_score, latency_ms
-- Storage: temporary
with matching_submissions as (
    -- A disqualification or a withdrawal overrules NVIDIA's board, but a republisher's retraction does not.
    select group_id, user_id, sol_score, latency_ms
    from core.scored_submissions
    where ineligible_reason is null or ineligible_reason in ('disqualified', 'withdrawn')
),

-- Figures that a submission once had, or has but cannot be ranked with.
outdated_figures as (
    select submissions.group_id, submissions.user_id, past.sol_score, past.latency_ms
    from facts.submissions as past
    inner join core.scored_submissions as submissions using (submission_id)
    where past.content_id <> submissions.content_id or submissions.unrankable_reason is not null
),

unmatched as (
    select * from temp.board_results anti join matching_submissions using (group_id, user_id, sol_score, latency_ms)
)

-- The latest board is believed whatever the submissions say. An older one is not, if its figures have been replaced.
select * from unmatched where is_on_latest
union all
select * from unmatched anti join outdated_figures using (group_id, user_id, sol_score, latency_ms)
where not is_on_latest and not is_revised
