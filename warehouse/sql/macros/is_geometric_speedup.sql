-- Whether a listed speedup is the geometric one, up to the rounding of itself and of the latency.
create or replace macro is_geometric_speedup(listed, geometric, latency_ms) as
abs(listed - geometric) <= 5e-5 + geometric * 5e-7 / greatest(latency_ms - 5e-7, 1e-300) + 1e-12
