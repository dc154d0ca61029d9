-- One row per result that a later board (the site's ranking) omits, although it beats what that board shows for its
-- user. A board shows each user's best result, so the omitted result no longer counts. For example, user A had 0.90,
-- and the next board shows A with 0.70 or not at all. end_cause says why:
-- - `new_owner` if A's account was merged into another account;
-- - `rescore` if A is still on the board, and the 0.90 has not been read since the scores were recomputed;
-- - `withdrawal` otherwise.
-- A withdrawn result ends when that board was read. Any other ends once it and its replacement were both submitted.
-- Grain: result_id
-- Storage: temporary
with unshown as (
    -- Results that have not ended for another reason, but are not on the latest board. from_version is the first
    -- version of the board that was read after the result was last seen, on a board or in the list of submissions.
    select latest_read.*, greatest(latest_read.last_version + 1, boards.version) as from_version
    from temp.latest_reads as latest_read
    asof left join kernel_boards() as boards
        on latest_read.group_id = boards.group_id and coalesce(listed_at, latest_read.submitted_at) < boards.valid_from
    where ended_at is null and not is_on_board and (boards.version is not null or listed_at is null)
),

-- Each user's score over each range of versions of the board. The second and third parts add the ranges in which the
-- user had no row, with a null score: after each of the user's rows, and before the first.
shown_scores as (
    select group_id, user_id as entrant_id, first_version, last_version, sol_score, submitted_at from core.shown_results
    union all by name
    select
        group_id,
        user_id as entrant_id,
        last_version + 1 as first_version,
        lead(shown_results.first_version) over (partition by group_id, user_id order by shown_results.first_version) - 1
            as last_version
    from core.shown_results
    union all by name
    select group_id, entrant_id, 1 as first_version, min(shown_results.first_version) - 1 as last_version
    from (select distinct group_id, entrant_id, user_id from unshown)
    left join core.shown_results using (group_id, user_id)
    group by group_id, entrant_id
),

above_shown as materialized (
    select
        unshown.* exclude (last_version, ended_at, end_cause),
        greatest(from_version, first_version) as first_version,
        shown_scores.last_version,
        shown_scores.sol_score is not null as has_entry,
        shown_scores.submitted_at as entry_submitted_at
    from unshown
    inner join shown_scores using (group_id, entrant_id)
    where unshown.sol_score > coalesce(shown_scores.sol_score, -1)
        and from_version is not null
        and coalesce(shown_scores.last_version >= greatest(from_version, first_version), true)
),

dropped as (
    select above_shown.*, version, valid_from as dropped_at
    from above_shown
    inner join kernel_boards() using (group_id)
    where version >= first_version and coalesce(version <= last_version, true)
        and board_covers_user(unread_users, user_id, has_entry)
        and (origin <> 'undated' or submission_id is null)  -- A file of unknown age cannot drop a submission.
    qualify row_number() over (partition by result_id order by version) = 1
),

-- A result belongs to a merged account if its user left the board just as the user's other results passed to a new
-- owner, and the new owner's score on that board is at least as high as the dropped result's.
merged as (
    select dropped.result_id, arg_max(successor, successor.user_id) as successor
    from dropped
    inner join (
        select old_user_id, user_id, max(old_read_at) as old_read_at, min(changed_at) as changed_at from temp.result_changes group by all
    ) as moved on dropped.user_id = old_user_id and scored_at < changed_at and old_read_at < dropped_at
    inner join core.shown_results as successor on (dropped.group_id, moved.user_id) = (successor.group_id, successor.user_id)
    where not has_entry and successor.sol_score >= dropped.sol_score
        and version between successor.first_version and successor.last_version
    group by dropped.result_id
)

select
    result_id, dropped_at, successor.user_id as new_owner_id,
    case
        when new_owner_id is not null then 'new_owner'
        when has_entry and rescored_at > coalesce(scored_at, '-infinity') then 'rescore'
        else 'withdrawal'
    end as end_cause,
    if(end_cause = 'withdrawal', dropped_at, greatest(submitted_at, entry_submitted_at, successor.submitted_at)) as ended_at
from dropped
left join merged using (result_id)
asof left join (select * from temp.rescores where is_new_scale) as rescores
    on dropped.group_id = rescores.group_id and dropped_at >= rescored_at
