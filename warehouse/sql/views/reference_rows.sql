-- One row per reference row on the latest boards: a row that belongs to no user, such as the speed-of-light bound
-- (which scores 1), the scoring baseline (which scores 0.5) or the unoptimised code.
-- Grain: definition, collection, gpu, stack_version, name, document
-- Storage: view
-- definition: The kernel's name; null on the board of a whole collection of kernels.
-- name: What the board calls the row.
-- published_avg_speedup: The speedup over the scoring baseline, as the board states it.
select
    kernels.definition,
    gpu,
    stack_version,
    case when scope = 'collection' then board_name else kernels.collection end as collection,
    name,
    latency_ms,
    sol_score as published_sol_score,
    avg_speedup as published_avg_speedup,
    fast_1_count,
    fast_1_total,
    document
from core.board_references
left join core.kernels on scope = 'kernel' and board_name = kernels.definition
