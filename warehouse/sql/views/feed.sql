-- One row per event, in the order in which pipeline learned of it, with users' names as they were then. To see each
-- event once, ask for the rows after the last cursor that you saw. The first read of a board makes no events. If a
-- submission has since become private, its events are hidden, except for the rank changes that it caused. A name seen
-- only on private rows or when signed in is replaced by the user's public name, and a rename to or from it is hidden.
-- Grain: cursor
-- Storage: view
-- cursor: Grows with each event, with gaps, and never changes.
-- seen_at: When the job (a run of a pipeline command) that learned of the event built the warehouse.
-- kind: {{ names_of_the_kinds }}.
-- definition: The kernel's name; null for an event in standings (users' ranks over a collection of kernels), for a rename and for a new stack (evaluator version).
-- collection: The kernel's collection, or that of the standings, which may be `all`.
-- user_id: The user that the event is about.
-- username: That user's name at the time.
-- previous_rank: The rank before; null if the user had none.
-- rank: The rank after; null if the user has none.
-- caused_by_user_id: Whose result moved the rank, which may be the user's own.
-- caused_by_username: That user's name at the time.
-- cause: What happened to that result: new_result, disqualification, withdrawal, rescore (NVIDIA changed its score) or new_owner (it now belongs to another user). It is `correction` if a new version of pipeline corrected the rank.
-- submission_id: The result that was removed, in an event about a removal, and otherwise the user's best result; null if it is known only from a board.
-- sol_score: That result's published score, or the user's score in the standings.
-- previous_username: The name before a rename.
-- remark: For a disqualification, its reason. For moved bounds (the latencies that score 0.5 and 1), how they moved.
-- is_complete: False for a rank on a board, or in standings, that was not known for certain.
-- detail: The event as a sentence.
-- job_id: The job that learned of it.
-- is_below_bound: In an event with a rank, whether the user's result was then under the speed-of-light bound. In standings, whether any result of the user was.
-- is_passed_below_bound: Like is_below_bound, for the user who passed this user.
with private as (
    select submission_id, user_id, sol_score from core.scored_submissions where is_private
    union all
    -- A board may have shown the submission with another score or owner while it was public.
    select submission_id, user_id, sol_score from core.shown_results
    where submission_id in (select submission_id from core.scored_submissions where is_private)
),

private_names as (
    select distinct user_id, username, arg_max(username, version) filter (where not is_private) over (partition by user_id) as public_name
    from core.name_periods
    qualify is_private
),

with_public_names as (
    select
        logged.* replace (
            coalesce(own.public_name, logged.username) as username,
            coalesce(mover.public_name, caused_by_username) as caused_by_username
        ),
        own.user_id is null and former.user_id is null as are_names_public
    from facts.feed_events as logged
    left join private_names as own on logged.user_id = own.user_id and logged.username = own.username
    left join private_names as former on logged.user_id = former.user_id and previous_username = former.username
    left join private_names as mover on caused_by_user_id = mover.user_id and caused_by_username = mover.username
),

events as (
    select
        *,
        coalesce(submission_id in (select submission_id from private), false) or (
            submission_id is null and exists (
                select * from private where private.user_id = announced.user_id and private.sol_score = announced.sol_score
            )
        ) as is_private,
        coalesce(
            definition, case collection when 'all' then 'the overall' else 'the ' || collection end || ' standings'
        ) || coalesce(' (' || gpu || ', ' || stack_version || ')', '') as place,
        case
            when cause = 'new_owner' then ' after a change of owner'
            when cause <> 'new_result' then ' after a ' || cause
            when caused_by_username <> username then ', passed by ' || caused_by_username
        end as reason,
        case when definition is null then ' has results' else '''s result is' end || ' under the bound.' as under_the_bound
    from with_public_names as announced
),

shown as (
    select * replace (
        case when not is_private then submission_id end as submission_id,
        case when not is_private then sol_score end as sol_score,
        case when not is_private then is_below_bound end as is_below_bound
    )
    from events
    where (are_names_public and not is_private) or is_shareable(kind, not is_private, not is_private, are_names_public)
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
    concat(
        {{ sentence_of_each_kind }},
        case when is_below_bound then ' ' || username || under_the_bound end,
        case when is_passed_below_bound then ' ' || caused_by_username || under_the_bound end
    ) as detail,
    job_id,
    is_below_bound,
    is_passed_below_bound
from shown
inner join facts.feed_batches using (batch_id)
order by cursor
