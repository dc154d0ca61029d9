-- One row per result that a board has shown to be gone: its user's entry fell below it, and no board has had it since.
-- This holds whatever the user submits later, and is all that tells of a row that the listing no longer reaches.
-- Grain: result_id
-- Storage: temporary
with next_boards as (
    select
        group_id,
        content_id,
        origin,
        unread_users,
        valid_from as dropped_at,
        lag(version) over (partition by group_id order by version) as last_version
    from core.boards
    where scope = 'kernel'
),

-- The first board without a user's entry, unless a better one took its place.
falls as (
    select next_boards.*, entry.user_id, entry.sol_score as fell_from
    from temp.board_results as entry
    inner join next_boards using (group_id, last_version)
    anti join temp.board_results as better
        on entry.group_id = better.group_id and entry.user_id = better.user_id
        and better.sol_score >= entry.sol_score
        and better.first_read_at <= dropped_at and better.last_version > entry.last_version
    where not entry.is_revised
),

fallen_boards as (
    select distinct content_id from falls
),

depths as (
    select falls.*, coalesce(remaining.sol_score, -1) as fell_to
    from falls
    left join rows_on('fallen_boards') as remaining using (content_id, user_id)
    where board_covers_user(unread_users, user_id, remaining.sol_score is not null)
),

candidates as (
    select
        submission_id as result_id,
        group_id,
        user_id,
        sol_score,
        latency_ms,
        greatest(coalesce(submitted_at, observed_at), live_since) as known_since,
        true as needs_live_board
    from core.scored_submissions
    where ineligible_reason is null
    union all
    select result_id, group_id, user_id, sol_score, latency_ms, submitted_at, false from temp.board_only_results
)

select result_id, min(dropped_at) as dropped_at
from candidates
inner join depths using (group_id, user_id)
left join temp.board_results as shown using (group_id, user_id, sol_score, latency_ms)
where sol_score > fell_to and sol_score <= fell_from
    and known_since <= dropped_at
    and (origin = 'live' or not needs_live_board)
    and coalesce(shown.last_version, 0) <= depths.last_version
group by result_id
