-- One row per oddity in a rank, or in a public result that can be ranked. No oddity changes a rank. Scores are
-- checked at query time, so a filter on the kind, submission, definition or user makes the query faster.
-- Grain: kind, definition, gpu, stack_version, collection, user_id, username, submission_id, published
-- Storage: view
-- kind: below_bound (a latency under the speed-of-light bound), score_mismatch (no per-case timings could give the published figures; see `result_checks`) or rank_mismatch (our rank differs from NVIDIA's, and no known gap or fault in our data explains it).
-- definition: The kernel's name; null for a rank in a collection's standings.
-- published: The source's figure: the latency in milliseconds, the score or the rank.
-- expected: The figure that it is compared with: the geometric mean of the bounds, the recomputed score, or our rank.
-- detail: The oddity as a sentence.
-- possible_until: For a score_mismatch whose score fits earlier speed-of-light bounds, when we saw the last such bounds replaced. Otherwise null.
with eligible as not materialized (
    select * from results_to_check()
),

ranks as (
    select definition, gpu, stack_version, collection, user_id, username, submission_id, rank, published_rank
    from leaderboard
    inner join core.doubts using (definition, gpu, stack_version)
    where is_complete(without_disputes(doubts), null, null)
    union all
    select null, gpu, stack_version, collection, user_id, username, null, rank, published_rank
    from standings
    inner join core.collection_doubts using (collection, gpu, stack_version)
    where is_complete(without_disputes(doubts), null, null)
),

-- Pair each score that no timings could give with every earlier set of its kernel's bounds, to check it against those.
under_earlier_bounds as (
    select
        checked.* exclude (bounds_id, score_low, score_high, is_possible),
        score_low as lowest,
        score_high as highest,
        earlier.bounds_id,
        earlier.valid_to
    from checked_scores('eligible') as checked
    left join core.bounds_versions as earlier on checked.definition = earlier.definition and earlier.valid_to is not null
    where not is_possible
),

impossible as (
    select
        definition, gpu, stack_version, collection, user_id, username, submission_id, sol_score, recomputed_sol_score,
        score_method, lowest, highest, max(valid_to) filter (where is_possible) as possible_until
    from checked_scores('under_earlier_bounds')
    group by all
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
            when lowest is null then 'no timings have both its latency and its listed speedup.'
            when score_method = 'exact' then printf('its per-case timings give %.6f.', lowest)
            else printf('its latency, speedup and cases faster allow %.6f to %.6f.', lowest, highest)
        end,
        ' It is possible under the earlier bounds, seen replaced on ' || possible_until::date || '.'
    ),
    possible_until
from impossible
union all
select
    'rank_mismatch', definition, gpu, stack_version, collection, user_id, username, submission_id,
    published_rank,
    rank,
    printf('The published rank is %d, the recomputed one %d.', published_rank, rank),
    null
from ranks
where rank <> published_rank
