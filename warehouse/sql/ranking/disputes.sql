-- One row per user whose rank or score on a kernel, as we compute it, differs from NVIDIA's latest board (ranking). The
-- query does not ask why they differ, so it also catches causes that we did not foresee. It skips boards that the API
-- has answered with 404 for a day, and users whose published row we may have rejected as invalid.
-- Grain: group_id, entrant_id
-- Storage: table
with latest_boards as (
    select group_id, unread_users, valid_from from kernel_boards()
    anti join (select subject from temp.board_holds where is_closed) using (subject)
    where valid_to is null
)

select
    group_id, entrant_id, ours.result_id, coalesce(ours.username, published.username) as username,
    ours.rank, ours.sol_score, published.rank as published_rank, published.sol_score as published_sol_score,
    least(ours.submitted_at, published.submitted_at, latest_boards.valid_from) as disputed_from
from entries_at(null::timestamp) as ours
full join (select *, user_id as entrant_id from board_rows_at('kernel', null::timestamp)) as published using (group_id, entrant_id)
inner join latest_boards using (group_id)
where (ours.rank, ours.sol_score) is distinct from (published.rank, published.sol_score)
    and board_covers_user(unread_users, ours.user_id, published.rank is not null)
