-- An estimated score for each submission with a published speedup, if its kernel's bounds (least possible latencies)
-- are known. modelled_cases makes up a timing for each input shape, so that together they give the published latency
-- and speedup. The estimate is their score, so it always lies among the possible scores that `score_checks` gives.
-- Grain: submission_id
-- Storage: temporary
with listed as (
    select submission_id as result_id, definition, gpu, latency_ms, avg_speedup
    from temp.current_submissions
    where avg_speedup is not null
)

-- The scores are added as integers, so that the sum does not depend on the order in which threads deliver them.
select
    result_id as submission_id,
    sum(try_cast(case_score(latency_ms, baseline_ms, sol_ms) * 1e12 as bigint)) / count(*) / 1e12 as sol_score
from modelled_cases('listed')
group by result_id
