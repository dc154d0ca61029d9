-- Compares two results, given as rows of the view `placings`. In the struct that it gives, differs_in lists which of
-- definition, gpu and stack_version differ; if any does, the other fields are null. sol_score_lead is the first row's
-- published score minus the second's. times_faster is the second row's latency divided by the first's, and null unless
-- both are correct. is_ahead says whether the first row ranks higher, and is null unless both can be ranked.
create or replace macro comparison(one, other) as
case
    when (one.definition, one.gpu, one.stack_version)
        is not distinct from (other.definition, other.gpu, other.stack_version) then {
            'differs_in': []::varchar[],
            'sol_score_lead': round(one.published_sol_score - other.published_sol_score, 6),
            'times_faster': case
                when one.is_correct and other.is_correct then nullif(other.latency_ms, 0) / nullif(one.latency_ms, 0)
            end,
            'is_ahead': case
                when coalesce(one.ineligible_reason, other.ineligible_reason) is not null then null
                when one.rank is not null and other.rank is not null then one.rank < other.rank
                -- The order is unknown if only one row has a score, or if the scores tie and a time is missing.
                when (one.published_sol_score is null) <> (other.published_sol_score is null) then null
                when one.published_sol_score is not distinct from other.published_sol_score
                    and (one.submitted_at is null or other.submitted_at is null) then null
                else rank_order(coalesce(one.published_sol_score, 0), one.submitted_at)
                    > rank_order(coalesce(other.published_sol_score, 0), other.submitted_at)
            end
        }
    else {
        'differs_in': list_concat(
            case when one.definition is distinct from other.definition then ['definition'] else [] end,
            case when one.gpu is distinct from other.gpu then ['gpu'] else [] end,
            case when one.stack_version is distinct from other.stack_version then ['stack_version'] else [] end
        ),
        'sol_score_lead': null::double,
        'times_faster': null::double,
        'is_ahead': null::boolean
    }
end
