-- The rows of board_spans, each with the result that it shows. A score is no identity: rows of one group and user are
-- the same result if their latency agrees, and so does their score or their time of submission.
-- Grain: group_id, user_id, first_version
-- Storage: temporary
with listed_figures as (
    -- Of every version, since a board may be older or newer than the listing.
    select submission_id, known.group_id, known.user_id, past.latency_ms, past.sol_score, past.submitted_at, ineligible_reason
    from temp.current_submissions as known
    inner join facts.submissions as past using (submission_id)
    where ineligible_reason is distinct from 'retracted'  -- A republisher cannot take a result off NVIDIA's board.
),

matches as (
    select
        group_id,
        row_id,
        arg_max(submission_id, (
            listed.submitted_at is not distinct from shown.submitted_at,
            listed.sol_score is not distinct from shown.sol_score,
            ineligible_reason is null,
            submission_id
        )) as submission_id
    from temp.board_spans as shown
    inner join listed_figures as listed using (group_id, user_id, latency_ms)
    where listed.sol_score = shown.sol_score or listed.submitted_at = shown.submitted_at
    group by group_id, row_id
),

groups as (
    select group_id, subject, name as definition, gpu, stack_version from core.boards
    where scope = 'kernel' and valid_to is null
)

select
    coalesce(submission_id, surrogate_id(
        json_array(subject, user_id, latency_ms, coalesce(submitted_at::varchar, sol_score::varchar))::varchar
    )) as result_id,
    submission_id,
    groups.* exclude (group_id, subject),
    board_spans.*
from temp.board_spans
inner join groups using (group_id)
left join matches using (group_id, row_id)
