-- One row per case (an input shape of a kernel) and period in which its axes, baseline_ms (the latency that
-- scores 0.5) and sol_ms (the latency that scores 1) stayed the same.
-- Grain: definition, case_index, first_version
-- Storage: table
with case_versions as (
    select definition, generate_subscripts(cases, 1) - 1 as case_index, unnest(cases, recursive := true), version,
        valid_from, valid_to, document
    from temp.definition_versions
),

-- Consecutive versions of a kernel's definition in which the case has the same figures share a streak number.
streaks as (
    select
        *,
        version - row_number() over (
            partition by definition, case_index, axes, baseline_ms, sol_ms order by version
        ) as streak
    from case_versions
)

select
    definition,
    case_index,
    axes::json as axes,
    baseline_ms,
    sol_ms,
    min(valid_from) as valid_from,
    arg_max_null(valid_to, version) as valid_to,
    arg_min(document, version) as document,
    min(version) as first_version
from streaks
group by definition, case_index, axes, baseline_ms, sol_ms, streak
order by definition, case_index, first_version
