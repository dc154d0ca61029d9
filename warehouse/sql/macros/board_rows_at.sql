-- One row per user on each published board at a moment (now if null), with the user's rank and figures. board_scope is
-- 'kernel' or 'collection', and `name` is the kernel's or the collection's name.
create or replace macro board_rows_at(board_scope, moment) as table
select *
from (
    select boards.name, boards.gpu, boards.stack_version, group_id, unnest(ranks) as rank, unnest(row_ids) as row_id
    from core.boards
    inner join facts.boards as contents using (content_id)
    where boards.scope = board_scope and holds_at(valid_from, valid_to, moment)
)
inner join facts.board_rows using (row_id)
