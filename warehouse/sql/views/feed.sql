-- One row per event, in the order in which the pipeline learned of it, with the names of that moment. To see each
-- once, ask for the rows after the last cursor that you saw. A first read of a board is no event. Of a submission that
-- has since become private, only the ranks that it moved remain.
-- Grain: cursor
-- Storage: view
-- cursor: Grows with each event, with gaps, and never changes.
-- seen_at: When the job that learned of it built its release.
-- kind: record, rank_changed, disqualification, withdrawal, rename, bound_moved, new_definition or new_stack.
-- definition: The kernel's name; null in standings, for a rename and for a new stack.
-- collection: The kernel's collection, or that of the standings, which may be `all`.
-- user_id: Whose news it is.
-- username: That user's name at the time.
-- previous_rank: The rank before; null if the user had none.
-- rank: The rank after; null if the user has none.
-- caused_by_user_id: Whose result moved the rank, which may be the user's own.
-- caused_by_username: That user's name at the time.
-- cause: What became of that result: new_result, disqualification, withdrawal or rescore.
-- submission_id: The user's entry, or the result that was removed; null if it is known only from a board.
-- sol_score: That result's published score, or the user's score in the standings.
-- previous_username: The name before a rename.
-- remark: The reason for a disqualification, or how the bounds moved.
-- is_complete: False for a rank on a board, or in standings, that was not known for certain.
-- detail: The event as a sentence.
-- job_id: The job that learned of it.
with private as (
    select submission_id, user_id, sol_score from core.scored_submissions where is_private
),

events as (
    select
        *,
        coalesce(submission_id in (select submission_id from private), false) or (
            submission_id is null and exists (
                select * from private where private.user_id = told.user_id and private.sol_score = told.sol_score
            )
        ) as is_private,
        coalesce(
            definition, case collection when 'all' then 'the overall' else 'the ' || collection end || ' standings'
        ) || coalesce(' (' || gpu || ', ' || stack_version || ')', '') as place,
        case
            when cause in ('disqualification', 'withdrawal', 'rescore') then ' after a ' || cause
            when caused_by_username <> username then ', passed by ' || caused_by_username
        end as reason
    from facts.feed_events as told
),

shown as (
    select * replace (
        case when not is_private then submission_id end as submission_id,
        case when not is_private then sol_score end as sol_score
    )
    from events
    where not is_private or kind in ('record', 'rank_changed')
)

select
    cursor,
    seen_at,
    kind,
    definition,
    collection,
    gpu,
    stack_version,
    user_id,
    username,
    previous_rank,
    rank,
    caused_by_user_id,
    caused_by_username,
    cause,
    submission_id,
    sol_score,
    definition_id,
    previous_username,
    remark,
    coalesce(is_complete, true) as is_complete,
    case kind
        when 'record' then concat(
            username, case when previous_rank = 1 then ' has a new record on ' else ' took the record on ' end, place,
            printf(' with %.4f', sol_score), reason, '.'
        )
        when 'rank_changed' then concat(
            username,
            case
                when previous_rank is null then concat(' entered ', place, ' at rank ', rank)
                when rank is null then concat(' lost rank ', previous_rank, ' and left ', place)
                else concat(
                    case when rank < previous_rank then ' rose' else ' fell' end,
                    ' from rank ', previous_rank, ' to ', rank,
                    case when definition is null then ' in ' else ' on ' end, place
                )
            end,
            reason, '.'
        )
        when 'rename' then concat(previous_username, ' is now called ', username, '.')
        when 'bound_moved' then concat('The bounds of ', definition, ' moved. ', remark)
        when 'new_definition' then concat('There is a new kernel', ' in ' || collection, ': ', definition, '.')
        when 'new_stack' then concat('There is a new evaluation stack: ', stack_version, '.')
        else concat(
            coalesce('Submission ' || submission_id, 'A result'), ' of ', username, ' on ' || place,
            case kind when 'disqualification' then ' was disqualified' else ' is no longer shown' end,
            ': ' || nullif(rtrim(remark, '. '), ''), '.'
        )
    end as detail,
    job_id
from shown
inner join facts.feed_batches using (batch_id)
order by cursor
