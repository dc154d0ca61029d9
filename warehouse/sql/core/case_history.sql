-- One row per unbroken run of sightings in which a case kept its axes, baseline and bound.
with runs as (
    select
        *,
        version - row_number() over (
            partition by definition, case_index, axes, baseline_ms, sol_ms order by version
        ) as run
    from staging.case_sightings
)

select
    definition,
    case_index,
    axes::json as axes,
    baseline_ms,
    sol_ms,
    min(valid_from) as valid_from,
    arg_max_null(valid_to, version) as valid_to,
    arg_min(document, version) as document
from runs
group by definition, case_index, axes, baseline_ms, sol_ms, run
order by definition, case_index, min(version)
