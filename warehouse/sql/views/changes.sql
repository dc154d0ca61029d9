-- One row per piece of news, with users' current names: a new record (first place), one user passing another in a top
-- 10, a disqualification or withdrawal that still stands, a rename, or moved bounds (a change to the latencies that
-- score 0.5 and 1). Private submissions make no news.
-- Grain: happened_at, kind, definition, gpu, stack_version, user_id, username, other_username, submission_id, detail
-- Storage: view
-- kind: record, overtake, disqualification, withdrawal, rename or bound_moved.
-- definition: The kernel's name; null for a rename.
-- stack_version: The version of the evaluation software; null for a rename and for moved bounds.
-- user_id: The user that the news is about; null for moved bounds.
-- other_user_id: The user who lost the record (in a record) or was passed (in an overtake).
-- other_username: That user's current name.
-- submission_id: The result in question; null if there is none, or it is known only from a board.
-- rank: The user's rank after a record or an overtake.
-- detail: The news as a sentence.
-- detail_parts: `detail` in pieces, for linking names: the second is `username` and the fourth `other_username`.
-- is_complete: False for a record or an overtake on a board that is not known for certain at that time, so it may not have happened.
with new_records as (
    select
        *,
        'record' as kind,
        previous_user_id as other_user_id,
        previous_username as other_username,
        1::bigint as rank,
        case
            when previous_sol_score is null then ['', username, ' set the first record,' || closing]
            when (user_id, username) is distinct from (previous_user_id, previous_username)
                then ['', username, ' took the record from ', previous_username, ' with' || closing]
            when cause = 'new_result' then ['', username, ' raised their record to' || closing]
            else ['', username, ' holds the record with' || closing]
        end as detail_parts
    from (
        select
            *,
            concat(
                printf(' %.4f', published_sol_score), ' after a ' || nullif(cause, 'new_result'), '.',
                case when is_below_bound then ' Its latency is under the bound.' end
            ) as closing
        from records
        -- If results may be missing, the oldest that we know may never have led, so do not call it the first record.
        where is_complete or previous_sol_score is not null
    )
),

-- Places outside the top 10 are not tracked, so they all count as 11th.
moves as (
    select *, coalesce(previous_rank, 11) as before, coalesce(rank, 11) as after
    from rank_events
    where cause in ('new_result', 'rescore')
),

overtakes as (
    select
        riser.*,
        'overtake' as kind,
        passed.user_id as other_user_id,
        passed.username as other_username,
        [
            '', riser.username, ' passed ', passed.username,
            concat(' to take rank ', riser.rank, case when cause = 'rescore' then ' after a rescore' end, '.')
        ] as detail_parts
    from moves as riser
    inner join moves as passed using (definition, gpu, stack_version, happened_at, cause)
    where riser.before > passed.before and riser.after < passed.after
),

removals as (
    select
        *,
        case
            when how = 'left out' then ['The board no longer shows ', username, printf(' with %.4f.', sol_score)]
            else [concat('Submission ', submission_id, ' of '), username, case how
                when 'retracted' then ' was retracted.'
                when 'unlisted' then ' is no longer listed.'
                else spell_removal('was disqualified', disqualification_reason)
            end]
        end as detail_parts
    from core.removals
),

public_names as (
    select
        user_id,
        valid_from,
        username as new_name,
        lag(username) over (partition by user_id order by valid_from, valid_to nulls last, username) as old_name,
        current_name
    from core.name_periods
    inner join (select user_id, username as current_name from core.name_periods where valid_to is null) using (user_id)
    where not is_private
),

renames as (
    select
        valid_from as happened_at,
        'rename' as kind,
        user_id,
        current_name as username,
        spell_rename(old_name, new_name, current_name) as detail_parts
    from public_names
    where old_name <> new_name and user_id in (
        select user_id from submissions where not is_private
        union all
        select user_id from core.results
        union all
        select user_id from standings
    )
),

case_moves as (
    select *, lag(sol_ms) over in_order as old_sol_ms, lag(baseline_ms) over in_order as old_baseline_ms
    from case_history
    window in_order as (partition by definition, case_index order by valid_from, valid_to nulls last, document)
    -- A case that first gets its figures has not moved.
    qualify coalesce(old_sol_ms, old_baseline_ms) is not null
        and (sol_ms is distinct from old_sol_ms or baseline_ms is distinct from old_baseline_ms)
),

moved_bounds as (
    select valid_from as happened_at, 'bound_moved' as kind, definition, gpu, [spell_moved_bounds(moved)] as detail_parts
    from (
        select definition, valid_from, list(struct_pack(old_sol_ms, sol_ms, old_baseline_ms, baseline_ms)) as moved
        from case_moves
        group by definition, valid_from
    )
    left join core.bounds using (definition)
),

news as (
    select * from new_records
    union all by name select * from overtakes
    union all by name select * from removals
    union all by name select * from renames
    union all by name select * from moved_bounds
)

select distinct
    happened_at, kind, definition, gpu, stack_version, user_id, username, other_user_id, other_username, submission_id, rank,
    array_to_string(detail_parts, '') as detail,
    detail_parts,
    coalesce(is_complete, true) as is_complete
from news
