-- One row per disqualification or withdrawal of a public submission or result, unless it was reversed. `how` is
-- `disqualified`, or one of three kinds of withdrawal: `retracted` by a site that copies NVIDIA's results, `unlisted`
-- when NVIDIA's list of submissions no longer has it, or `left out` when NVIDIA's ranking omits the result.
-- Grain: result_id, how
-- Storage: table
with removed as (
    select if(ineligible_reason = 'retracted', 'retracted', 'disqualified') as how, disqualified_since as happened_at, *
    from core.scored_submissions where is_disqualified and not is_private
    union all by name
    select 'unlisted' as how, withdrawn_since as happened_at, * from core.scored_submissions where is_withdrawn and not is_private
    union all by name
    select 'left out' as how, left_out_since as happened_at, * from core.results where left_out_since is not null
)

select
    coalesce(result_id, submission_id) as result_id, how, if(how = 'disqualified', 'disqualification', 'withdrawal') as kind,
    happened_at, definition, gpu, stack_version, user_id, username, submission_id, sol_score, disqualification_reason
from removed
