-- The SOL score of per-case timings that are each longer by delay_ms. The lists are in case order.
create or replace macro timed_score(timings_ms, delay_ms, baselines_ms, sols_ms) as
list_avg(list_transform(sols_ms, lambda sol, i: case_score(timings_ms[i] + delay_ms, baselines_ms[i], sol)))
