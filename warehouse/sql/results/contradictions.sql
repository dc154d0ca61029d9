-- One row per result that the latest board should show, or show something better by its user, and does not; or that an
-- earlier board dropped. Only a live board can contradict a submission. contradicted_at is the first board that stopped
-- showing it. is_rescored means that the board has this very result under a lower score, which the listing has yet to.
-- Grain: result_id
-- Storage: temporary
with live_boards as (
    select group_id, content_id, unread_users, valid_from as read_at
    from core.boards
    where scope = 'kernel' and origin = 'live'
    qualify version = max(version) over (partition by group_id)
),

live_rows as (
    select group_id, user_id, sol_score from rows_on('live_boards')
),

-- These differ from the live rows when a dated file is newer, or a quarantined row left an older one standing.
latest_rows as (
    select group_id, user_id, sol_score, latency_ms, submitted_at from temp.board_results where is_on_latest
),

checked_submissions as (
    select
        submission_id as result_id,
        group_id,
        user_id,
        submissions.sol_score,
        coalesce(submissions.submitted_at, observed_at) as started_at,
        started_at < live_boards.read_at as is_older_than_board,
        live_since is null or live_since <= live_boards.read_at as is_unchanged_since_board,
        board_covers_user(live_boards.unread_users, user_id, live_rows.sol_score is not null) as is_user_covered,
        submissions.sol_score > coalesce(greatest(live_rows.sol_score, latest_rows.sol_score), -1) as beats_board,
        latest_rows.submitted_at = submissions.submitted_at and latest_rows.latency_ms = submissions.latency_ms
            as is_rescored
    from core.scored_submissions as submissions
    inner join live_boards using (group_id)
    left join live_rows using (group_id, user_id)
    left join latest_rows using (group_id, user_id)
    where ineligible_reason is null
),

contradicted as (
    select result_id, group_id, user_id, sol_score, started_at, coalesce(is_rescored, false) as is_rescored
    from checked_submissions
    where is_older_than_board and is_unchanged_since_board and is_user_covered and beats_board
    union all
    select result_id, group_id, user_id, results.sol_score, results.submitted_at, false
    from temp.board_only_results as results
    left join latest_rows using (group_id, user_id)
    where latest_rows.sol_score is null or results.sol_score > latest_rows.sol_score
),

their_boards as (
    select * from core.boards semi join contradicted using (group_id)
),

left_rows as (
    select group_id, user_id, sol_score, max(valid_to) as left_at from rows_on('their_boards') group by all
),

next_boards as (
    select result_id, min(valid_from) as read_at
    from contradicted
    inner join their_boards using (group_id)
    where valid_from > started_at
    group by result_id
),

dated as (
    select result_id, is_rescored, greatest(started_at, next_boards.read_at, max(left_at)) as missing_since
    from contradicted
    left join next_boards using (result_id)
    left join left_rows
        on contradicted.group_id = left_rows.group_id and contradicted.user_id = left_rows.user_id
        and left_rows.sol_score >= contradicted.sol_score
    group by result_id, is_rescored, started_at, next_boards.read_at
)

select result_id, coalesce(is_rescored, false) as is_rescored, coalesce(dropped_at, missing_since) as contradicted_at
from dated
full join temp.dropped_results using (result_id)
