-- One row per submission, as last read, joined to its definition and its user.
with ends as (
    select
        versions.submission_id,
        coalesce(max(valid_to) filter (where not is_disqualified), min(valid_from)) as disqualified_since,
        max(valid_to) filter (where not is_withdrawn) as withdrawn_since
    from core.submission_versions as versions
    inner join facts.submissions using (content_id)
    where version > 1 or valid_to is not null
    group by versions.submission_id
)

select
    submissions.* exclude (user_id),
    coalesce(kernels.definition, submissions.kernel_name) as definition,
    kernels.kernel_id as definition_id,
    kernels.collection,
    coalesce(submissions.user_id, named_entrants.user_id) as user_id,
    coalesce(submissions.user_id, named_entrants.entrant) as entrant,
    versions.username as stated_name,
    versions.is_withdrawn,
    versions.read_id,
    versions.live_since,
    if(submissions.is_disqualified, coalesce(submissions.disqualified_at, ends.disqualified_since, versions.valid_from), null)
        as disqualified_since,
    if(versions.is_withdrawn, ends.withdrawn_since, null) as withdrawn_since
from core.submission_versions as versions
inner join facts.submissions using (content_id)
left join ends on versions.submission_id = ends.submission_id
left join staging.kernel_aliases on if(submissions.kernel_id is null, submissions.kernel_name, null) = kernel_aliases.name
left join core.kernels on coalesce(submissions.kernel_id, kernel_aliases.kernel_id) = kernels.kernel_id
left join staging.named_entrants on if(submissions.user_id is null, versions.username, null) = named_entrants.username
where versions.valid_to is null
