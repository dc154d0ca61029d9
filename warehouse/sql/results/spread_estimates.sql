-- One row per submission with a published speedup, on a kernel with known bounds, with an estimate of its score. The
-- macro modelled_cases makes up per-case timings that have the published latency and speedup, and the estimate is their
-- score. So the estimate always lies in the interval of possible scores that `score_checks` gives.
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
