-- One row per submission, as last read, with its definition (kernel), its user and any reason why it cannot be ranked.
-- A submission without a user id is assigned to the user who has had its username, if there is exactly one. Otherwise
-- the name is ranked as a user of its own, under a negative entrant_id.
-- Grain: submission_id
-- Storage: temporary
with histories as (
    -- For a submission that has changed between reads: since when it is disqualified or withdrawn, and when it had a
    -- score. Each state that it has been in is a version.
    select
        versions.submission_id,
        coalesce(max(valid_to) filter (where not is_disqualified), min(valid_from)) as disqualified_since,
        max(valid_to) filter (where not is_withdrawn) as withdrawn_since,
        arg_max({'sol_score': sol_score, 'latency_ms': latency_ms, 'valid_to': valid_to}, version)
            filter (where is_rankable) as last_rankable,
        min(valid_from) filter (where is_rankable) as first_scored_at,
        max(stated_at) filter (where is_rankable and not is_withdrawn) as last_scored_at
    from (
        select *, unrankable_reason(is_private, type, status, is_correct, latency_ms) is null as is_rankable
        from core.submission_versions
        inner join facts.submissions using (submission_id, content_id)
        where version > 1 or valid_to is not null
    ) as versions
    group by versions.submission_id
),

fetches as (
    select job_id, kernel_id, max(valid_from) as boards_read_at
    from kernel_boards()
    inner join core.kernels on name = definition
    where origin = 'live'
    group by job_id, kernel_id
),

latest as (
    select
        submissions.*,
        if(submissions.user_id is null, versions.username, null) as stated_name,
        versions.is_withdrawn,
        versions.read_id,
        versions.live_since,
        -- Where a submission and a board disagree, the model latest_reads takes the later, by stated_at. A copy from
        -- another site gets null, so that it never overrules NVIDIA's board. A row from NVIDIA's list of submissions
        -- gets the time of the boards that the same job read just after it, so that those boards do not overrule it.
        if(stated_run_digest is null, greatest(versions.stated_at, boards_read_at), null) as stated_at,
        case
            when is_disqualified then coalesce(disqualified_at, histories.disqualified_since, versions.valid_from)
        end as disqualified_since,
        case when versions.is_withdrawn then histories.withdrawn_since end as withdrawn_since,
        histories.last_rankable,
        coalesce(histories.first_scored_at, versions.valid_from) as first_scored_at,
        histories.last_scored_at
    from facts.submissions
    inner join core.submission_versions as versions using (content_id)
    left join histories on versions.submission_id = histories.submission_id
    left join (select read_id, job_id from core.reads where origin = 'live') using (read_id)
    left join fetches using (job_id, kernel_id)
    where versions.valid_to is null
),

identified as (
    select
        latest.* exclude (user_id, kernel_id, kernel_name),
        coalesce(kernels.definition, latest.kernel_name) as definition,
        kernels.kernel_id as definition_id,
        kernels.collection,
        coalesce(latest.user_id, name_owners.user_id) as user_id
    from latest
    left join temp.kernel_aliases on latest.kernel_name = kernel_aliases.name
    left join core.kernels on coalesce(latest.kernel_id, kernel_aliases.kernel_id) = kernels.kernel_id
    left join temp.name_owners on latest.stated_name = name_owners.username
)

select
    identified.* exclude (stated_run_digest),
    group_id_of(definition, gpu, stack_version) as group_id,
    coalesce(user_id, surrogate_id(stated_name)) as entrant_id,
    -- stated_run_digest, a hash of the run, is set only if the row comes from a site that copies NVIDIA's results.
    case
        when stated_run_digest is null then coalesce(definitions.workload_digest, republished_runs.workload_digest)
        else republished_runs.workload_digest
    end as run_workload_digest,
    unrankable_reason(is_private, type, status, is_correct, latency_ms) as unrankable_reason,
    case
        when is_disqualified then if(stated_run_digest is null, 'disqualified', 'retracted')
        when is_withdrawn then 'withdrawn'
        else unrankable_reason
    end as ineligible_reason
from identified
left join (select definition, workload_digest from temp.definition_versions where valid_to is null) as definitions
    using (definition)
left join core.republished_runs using (content_id)
