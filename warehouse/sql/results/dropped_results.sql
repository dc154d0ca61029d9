-- One row per result that a board has left out since the last word for it, although it beats its user's entry there.
-- That is a withdrawal, unless a rescore has left its score on the old scale: then it only gives way to that entry.
-- Grain: result_id
-- Storage: temporary
with kernel_boards as (
    select * from core.boards where scope = 'kernel'
),

-- from_version is the first board that is newer than every word for the result.
unshown as (
    select words.*, greatest(words.last_version + 1, kernel_boards.version) as from_version
    from temp.latest_words as words
    asof left join kernel_boards
        on words.group_id = kernel_boards.group_id and coalesce(listed_at, words.submitted_at) < kernel_boards.valid_from
    where ended_at is null and not is_on_board and (kernel_boards.version is not null or listed_at is null)
),

-- What the boards had for each user over all their versions. Without an entry, the score is null.
entries as (
    select group_id, user_id as entrant_id, first_version, last_version, sol_score, submitted_at from temp.shown_results
    union all by name
    select
        group_id,
        user_id as entrant_id,
        last_version + 1 as first_version,
        lead(shown_results.first_version) over (partition by group_id, user_id order by shown_results.first_version) - 1
            as last_version
    from temp.shown_results
    union all by name
    select group_id, entrant_id, 1 as first_version, min(shown_results.first_version) - 1 as last_version
    from (select distinct group_id, entrant_id, user_id from unshown)
    left join temp.shown_results using (group_id, user_id)
    group by group_id, entrant_id
),

too_good as materialized (
    select
        unshown.* exclude (last_version),
        greatest(from_version, first_version) as first_version,
        entries.last_version,
        entries.sol_score is not null as has_entry,
        entries.submitted_at as entry_submitted_at
    from unshown
    inner join entries using (group_id, entrant_id)
    where unshown.sol_score > coalesce(entries.sol_score, -1)
        and from_version is not null
        and coalesce(entries.last_version >= greatest(from_version, first_version), true)
),

dropped as (
    select too_good.*, valid_from as dropped_at
    from too_good
    inner join kernel_boards using (group_id)
    where version >= first_version and coalesce(version <= last_version, true)
        and board_covers_user(unread_users, user_id, has_entry)
        and (origin <> 'undated' or submission_id is null)  -- An undated file overrules no listing.
    qualify row_number() over (partition by result_id order by version) = 1
)

select
    result_id,
    dropped_at,
    has_entry and coalesce(rescored_at > coalesce(scored_at, '-infinity'), false) as is_on_old_scale,
    if(is_on_old_scale, 'rescore', 'withdrawal') as end_cause,
    if(is_on_old_scale, greatest(submitted_at, entry_submitted_at), dropped_at) as ended_at
from dropped
asof left join (select * from temp.rescores where is_new_scale) as rescores
    on dropped.group_id = rescores.group_id and dropped_at >= rescored_at
