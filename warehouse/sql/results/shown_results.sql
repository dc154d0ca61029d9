-- Adds to each row of board_spans (a user's row on a published ranking, while it stayed the same) the id of the
-- result that it shows. A board's own ids cannot be trusted, so rows are matched on time, user and figures, by
-- result_keys. Each row is linked to the most similar submission and the most similar earlier row. Following the links
-- keeps one result_id through changes of score or owner. It is the submission's id, or negative if none matches.
-- Grain: group_id, user_id, first_version
-- Storage: table
with recursive candidates as not materialized (
    -- Every version of a submission, since a board may be older or newer than the API's list of submissions.
    select
        submission_id, known.group_id, coalesce(past.user_id, known.user_id) as user_id, past.latency_ms, past.sol_score,
        past.submitted_at, ineligible_reason
    from temp.current_submissions as known
    inner join facts.submissions as past using (submission_id)
    where past.latency_ms is not null
        and ineligible_reason is distinct from 'retracted'  -- Only a site that copies the results retracts, not NVIDIA.
    union all by name
    select * from temp.board_spans
),

keyed as not materialized (
    select *, unnest(result_keys(user_id, submitted_at, latency_ms, sol_score)) as result_key from candidates
),

pairs as (
    select shown.span_id, other.submission_id, other.span_id as earlier_span_id, (
        other.submitted_at is not distinct from shown.submitted_at, other.latency_ms = shown.latency_ms,
        other.user_id = shown.user_id, other.sol_score is not distinct from shown.sol_score,
        other.ineligible_reason is null, coalesce(other.submission_id, other.span_id)
    ) as likeness
    from keyed as shown
    inner join keyed as other using (group_id, result_key)
    -- If one board shows rows of users A and B with the same time, they are two results. So B's row must not be matched
    -- with A's result, as if the owner had changed.
    anti join temp.board_spans as beside
        on (beside.group_id, beside.user_id, beside.submitted_at) = (other.group_id, other.user_id, other.submitted_at)
        and beside.user_id <> shown.user_id
        and beside.first_version <= shown.last_version and shown.first_version <= beside.last_version
    where shown.span_id is not null and coalesce(other.last_version, 0) < shown.first_version
),

links as materialized (
    select span_id, arg_max(submission_id, likeness) as submission_id, arg_max(earlier_span_id, likeness) as earlier_span_id
    from pairs group by span_id
),

-- A result without a submission takes its id from the first row that showed it.
chains as (
    select span_id, figures_id as chain_id from temp.board_spans
    where span_id not in (select span_id from links where earlier_span_id is not null)
    union all
    select links.span_id, chain_id from chains inner join links on chains.span_id = links.earlier_span_id
)

select
    coalesce(links.submission_id, max(links.submission_id) over (partition by chain_id), chain_id) as result_id,
    if(result_id < 0, null, result_id) as submission_id,
    board_spans.* exclude (span_id, figures_id)
from temp.board_spans
inner join chains using (span_id)
left join links using (span_id)
