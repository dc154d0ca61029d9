-- Whether the speedup that the site lists for a result equals the geometric mean of its test cases' speedups, allowing
-- for the rounding of the listed speedup (four decimals) and of the latency (six).
create or replace macro is_geometric_speedup(listed, geometric, latency_ms) as
abs(listed - geometric) <= 5e-5 + geometric * 5e-7 / greatest(latency_ms - 5e-7, 1e-300) + 1e-12
