-- One row per manifest (a JSON description of a run or of one of its parts), identified by its digest (hash). A
-- manifest stays listed after a newer one replaces it. Its metadata is not hashed, and shows current names.
-- Grain: digest
-- Storage: view
-- digest: `sha256:` and the SHA-256 of `canonical`.
-- kind: OperationSpec, WorkloadSuite, ImplementationRevision, BenchmarkProtocol, ExecutionEnvironment or BenchmarkRun.
-- body: The whole manifest as JSON.
-- canonical: The RFC 8785 text that was hashed: the manifest without its metadata.
-- submission_id: The submission that a BenchmarkRun or an ImplementationRevision belongs to; null for the other kinds, which submissions share.
with described as (
    select
        manifests.digest,
        manifests.kind,
        manifests.canonical,
        manifests.submission_id,
        'sol-submission-' || manifests.submission_id as name,
        submissions.username || ' · ' || submissions.definition as title,
        submissions.username,
        submissions.gpu,
        submissions.worker,
        coalesce(shared.metadata, manifests.metadata) as metadata
    from facts.manifests
    left join core.scored_submissions as submissions on manifests.submission_id = submissions.submission_id
    left join core.manifest_metadata as shared on manifests.digest = shared.digest
)

select
    digest,
    kind,
    (left(canonical, -1) || ',"metadata":' || case
        when submission_id is null then metadata
        when title is null then json_object('name', name)::varchar
        when kind = 'ImplementationRevision' then json_object(
            'name', name, 'title', left(title, 200), 'authors', [{'name': left(username, 200)}]
        )::varchar
        when worker <> '' then json_object(
            'name', name, 'title', left(title || ' · ' || gpu, 200), 'labels', {'worker': left(worker, 200)}
        )::varchar
        else json_object('name', name, 'title', left(title || ' · ' || gpu, 200))::varchar
    end || '}')::json as body,
    canonical,
    submission_id
from described
