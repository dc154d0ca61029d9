-- One row per oddity in an eligible result or a rank. None of them changes a rank, and private rows are left out.
-- Grain: none
-- Storage: view
-- kind: below_bound; score_mismatch (over 0.001 from an exact score, or 0.05 from an estimate); or rank_mismatch.
-- definition: The kernel's name; null for a rank in a collection's standings.
-- published: The source's figure: the latency in milliseconds, the score or the rank.
-- expected: What it is held against: the geometric mean of the bounds, the recomputed score, or our rank.
-- detail: The oddity as a sentence.
with eligible as (
    select * from core.results where is_current or (is_contradicted and submission_id is not null)
),

ranks as (
    select definition, gpu, stack_version, collection, user_id, username, submission_id, rank, published_rank
    from leaderboard
    union all
    select null, gpu, stack_version, collection, user_id, username, null, rank, published_rank from standings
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
    printf('The latency is %.2f times under the speed-of-light bound.', sol_geomean_ms / latency_ms) as detail
from eligible
inner join core.bounds using (definition, gpu)
where is_below_bound
union all
select
    'score_mismatch', definition, gpu, stack_version, collection, user_id, username, submission_id,
    sol_score,
    recomputed_sol_score,
    printf('The published score is %.4f, the recomputed one %.4f (%s).', sol_score, recomputed_sol_score, score_method)
from eligible
where abs(sol_score - recomputed_sol_score) > case when score_method = 'exact' then 0.001 else 0.05 end
union all
select
    'rank_mismatch', definition, gpu, stack_version, collection, user_id, username, submission_id,
    published_rank,
    rank,
    printf('The published rank is %d, the recomputed one %d.', published_rank, rank)
from ranks
where rank <> published_rank
