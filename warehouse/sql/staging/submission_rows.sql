-- One row per submission, as last read, joined to its definition and its user. Of one that has changed, last_ranked
-- is the last version without a flaw.
with ends as (
    select
        versions.submission_id,
        coalesce(max(valid_to) filter (where not is_disqualified), min(valid_from)) as disqualified_since,
        max(valid_to) filter (where not is_withdrawn) as withdrawn_since,
        arg_max({'sol_score': sol_score, 'latency_ms': latency_ms, 'valid_to': valid_to}, version)
            filter (where flaw_of(mode, type, status, is_correct, latency_ms) is null) as last_ranked
    from core.submission_versions as versions
    inner join facts.submissions using (content_id)
    where version > 1 or valid_to is not null
    group by versions.submission_id
),

joined as (
    select
        submissions.* exclude (user_id, kernel_id, kernel_name),
        coalesce(kernels.definition, submissions.kernel_name) as definition,
        kernels.kernel_id as definition_id,
        kernels.collection,
        coalesce(submissions.user_id, named.user_id) as user_id,
        coalesce(submissions.user_id, named.entrant) as entrant,
        named.username as stated_name,
        versions.is_withdrawn,
        versions.read_id,
        versions.live_since,
        case
            when is_disqualified then coalesce(disqualified_at, ends.disqualified_since, versions.valid_from)
        end as disqualified_since,
        case when versions.is_withdrawn then ends.withdrawn_since end as withdrawn_since,
        ends.last_ranked
    from facts.submissions
    inner join core.submission_versions as versions using (content_id)
    left join ends on versions.submission_id = ends.submission_id
    left join staging.kernel_aliases as aliases on if(submissions.kernel_id is null, kernel_name, null) = aliases.name
    left join core.kernels on coalesce(submissions.kernel_id, aliases.kernel_id) = kernels.kernel_id
    left join staging.named_entrants as named on if(submissions.user_id is null, versions.username, null) = named.username
    where versions.valid_to is null
)

select
    joined.* exclude (stated_run_digest),
    hash(definition, gpu, stack_version) as group_id,
    case
        when stated_run_digest is null then coalesce(definitions.workload_digest, republished_runs.workload_digest)
        else republished_runs.workload_digest
    end as run_workload_digest,
    flaw_of(mode, type, status, is_correct, latency_ms) as flaw,
    case
        when is_disqualified then if(stated_run_digest is null, 'disqualified', 'retracted')
        when is_withdrawn then 'withdrawn'
        else flaw
    end as ineligible_reason
from joined
left join core.definitions using (definition)
left join core.republished_runs using (content_id)
