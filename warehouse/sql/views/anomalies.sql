-- One row per oddity in an eligible result or a rank. None of them changes a rank, and private rows are left out.
-- Scores are checked on demand, which a filter on another kind saves.
-- Grain: none
-- Storage: view
-- kind: below_bound; score_mismatch (impossible by `score_checks`); or rank_mismatch (only where our ranks are complete).
-- definition: The kernel's name; null for a rank in a collection's standings.
-- published: The source's figure: the latency in milliseconds, the score or the rank.
-- expected: What it is held against: the geometric mean of the bounds, the recomputed score, or our rank.
-- detail: The oddity as a sentence.
-- possible_until: For a score that earlier bounds would make possible, when the last such bounds were seen replaced.
with eligible as (
    select * from core.results where is_current or (is_contradicted and submission_id is not null)
),

ranks as (
    select definition, gpu, stack_version, collection, user_id, username, submission_id, rank, published_rank
    from leaderboard
    where is_complete
    union all
    select null, gpu, stack_version, collection, user_id, username, null, rank, published_rank
    from standings
    where is_complete
),

impossible as materialized (
    select submission_id, score_low, score_high from score_checks where not is_possible
),

under_earlier_bounds as materialized (
    select submission_id, bounds_id, latency_ms, avg_speedup, sol_score
    from core.scored_submissions
    semi join impossible using (submission_id)
    inner join core.bounds_versions using (definition)
    where bounds_versions.valid_to is not null
),

explained as (
    select submission_id, max(valid_to) as possible_until
    from checked_scores('under_earlier_bounds')
    inner join core.bounds_versions using (bounds_id)
    where is_possible
    group by submission_id
)

select
    'below_bound' as kind,
    definition,
    gpu,
    stack_version,
    collection,
    user_id,
    username,
    submission_id,
    latency_ms as published,
    sol_geomean_ms as expected,
    printf('The latency is %.2f times under the speed-of-light bound.', sol_geomean_ms / latency_ms) as detail,
    null::timestamp as possible_until
from eligible
inner join core.bounds using (definition, gpu)
where is_below_bound
union all
select
    'score_mismatch', definition, gpu, stack_version, collection, user_id, username, submission_id,
    sol_score,
    recomputed_sol_score,
    concat(
        printf('The published score %.6f is impossible: ', sol_score),
        case
            when score_low is null then 'no timings have both its latency and its listed speedup.'
            when score_method = 'exact' then printf('its per-case timings give %.6f.', score_low)
            else printf('its latency and listed speedup allow %.6f to %.6f.', score_low, score_high)
        end,
        ' It is possible under the earlier bounds, seen replaced on ' || possible_until::date || '.'
    ),
    possible_until
from eligible
inner join impossible using (submission_id)
left join explained using (submission_id)
union all
select
    'rank_mismatch', definition, gpu, stack_version, collection, user_id, username, submission_id,
    published_rank,
    rank,
    printf('The published rank is %d, the recomputed one %d.', published_rank, rank),
    null
from ranks
where rank <> published_rank
