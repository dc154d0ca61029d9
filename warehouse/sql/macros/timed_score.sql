-- A result's score from its per-case timings, after adding delay_ms to each. The three lists have one item per case.
create or replace macro timed_score(timings_ms, delay_ms, baselines_ms, sols_ms) as
list_avg(list_transform(sols_ms, lambda sol, i: case_score(timings_ms[i] + delay_ms, baselines_ms[i], sol)))
