-- One row per user whose rank or entry (best result), on a kernel or over a set of kernels, differs from what the feed
-- of events has announced. `cause` says why the user's own entry on a kernel changed, and is null if it did not.
-- is_corrected says that an upgrade of our code explains the difference: even from the old data, the new code gives
-- other figures (those in previous_ranks) than were announced.
-- Grain: board, gpu, stack_version, entrant
with paired as (
    select
        board,
        gpu,
        stack_version,
        entrant,
        coalesce(latest.definition_id, announced.definition_id) as definition_id,
        coalesce(latest.collection, announced.collection) as collection,
        coalesce(latest.user_id, announced.user_id) as user_id,
        coalesce(latest.username, announced.username) as username,
        announced.rank as previous_rank,
        latest.rank,
        latest.submission_id,
        latest.sol_score,
        latest.latency_ms,
        latest.submitted_at,
        announced,
        -- NVIDIA's boards give no usable submission id. A result that gets its id later is still the same result.
        coalesce(
            latest.submission_id = announced.submission_id,
            if(announced.latency_ms is null, latest.sol_score = announced.sol_score, list_has_any(
                result_keys(latest.user_id, latest.submitted_at, latest.latency_ms, latest.sol_score),
                result_keys(announced.user_id, announced.submitted_at, announced.latency_ms, announced.sol_score)
            )),
            false
        ) as is_same_result,
        getvariable('is_upgrade') and announced.preference is distinct from 1 and (
            announced.rank is distinct from previous.rank
            or (announced.latency_ms is not null and (announced.sol_score, announced.latency_ms) <> (previous.sol_score, previous.latency_ms))
        ) as is_corrected
    from announced_ranks as announced
    full join new_ranks as latest using (board, gpu, stack_version, entrant)
    left join previous_ranks as previous using (board, gpu, stack_version, entrant)
    where latest.rank is distinct from announced.rank or latest.sol_score is distinct from announced.sol_score or not is_same_result
),

-- What has become of the announced entry in the new build. A result that only a board has shown has no submission id,
-- so it is matched on its time, user and figures.
replaced as (
    select distinct on (board, paired.gpu, paired.stack_version, entrant)
        board, paired.gpu, paired.stack_version, entrant, is_current, end_cause, results.user_id as owner_id
    from paired
    inner join new_kernels using (definition_id)
    inner join core.results using (definition, gpu, stack_version)
    where previous_rank is not null and coalesce(announced.submission_id = results.submission_id, list_has_any(
        result_keys(paired.user_id, announced.submitted_at, announced.latency_ms, announced.sol_score),
        result_keys(results.user_id, results.submitted_at, results.latency_ms, results.sol_score)
    ))
    order by results.user_id <> paired.user_id, is_current, end_cause
),

-- Who owned the new entry in the previous build, if the result counted there.
known_before as (
    select distinct on (board, paired.gpu, paired.stack_version, entrant)
        board, paired.gpu, paired.stack_version, entrant, true as is_known, results.user_id as former_owner_id
    from paired
    inner join previous_kernels using (definition_id)
    inner join {previous}.core.results using (definition, gpu, stack_version, submitted_at)
    where is_current and coalesce(paired.submission_id = results.submission_id, list_has_any(
        result_keys(paired.user_id, submitted_at, paired.latency_ms, paired.sol_score),
        result_keys(results.user_id, submitted_at, results.latency_ms, results.sol_score)
    ))
    order by results.user_id <> paired.user_id
)

select
    paired.* exclude (is_same_result),
    announced.sol_score as previous_sol_score,
    case
        when paired.definition_id is null or is_corrected then null
        when former_owner_id <> paired.user_id then 'new_owner'
        when previous_rank is null then 'new_result'
        when is_same_result then if(sol_score = previous_sol_score, null, 'rescore')
        when is_known is null and (replaced.is_current or sol_score >= previous_sol_score) and rank is not null then 'new_result'
        when owner_id <> paired.user_id then 'new_owner'
        when replaced.is_current and rank is not null then 'rescore'
        else coalesce(replaced.end_cause, 'withdrawal')
    end as cause
from paired
left join replaced using (board, gpu, stack_version, entrant)
left join known_before using (board, gpu, stack_version, entrant)
