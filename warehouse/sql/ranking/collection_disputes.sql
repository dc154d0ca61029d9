-- One row per user whose rank or score over a collection of kernels, as we compute it, differs from NVIDIA's latest
-- standings. Scores may differ by 0.000001, since they are published with six decimals. Users who tie on both score and
-- time of last submission may be in any order. Standings are skipped if their URL has returned 404 for a day or more.
-- Grain: collection, gpu, stack_version, user_id, username
-- Storage: table
select collection, gpu, stack_version, user_id, username, rank, sol_score, published_rank, published_sol_score, valid_from
from ranked_totals(null::timestamp)
inner join (select *, name as collection from core.boards where scope = 'collection' and valid_to is null)
    using (collection, gpu, stack_version)
anti join (select subject from temp.board_holds where is_closed) using (subject)
qualify coalesce(abs(sol_score - published_sol_score) > 1.001e-6, true) or (
    rank <> published_rank and count(*) over (partition by collection, gpu, stack_version, sol_score, last_submitted_at) = 1
)
