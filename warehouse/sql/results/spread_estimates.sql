-- One row per submission with a listed speedup and bounds: the score of its modelled timings. As these have the listed
-- latency and speedup, it lies inside the interval of `score_checks`.
-- Grain: submission_id
-- Storage: temporary
with listed as (
    select submission_id as result_id, definition, gpu, latency_ms, avg_speedup
    from temp.current_submissions
    where avg_speedup is not null
)

-- Added as integers, whose sum does not depend on the order in which threads deliver them.
select
    result_id as submission_id,
    sum(try_cast(case_score(latency_ms, baseline_ms, sol_ms) * 1e12 as bigint)) / count(*) / 1e12 as sol_score
from modelled_cases('listed')
group by result_id
