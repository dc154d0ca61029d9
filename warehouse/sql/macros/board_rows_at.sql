-- One row per user on each published board at a moment (now if null), with the user's rank and figures. board_scope is
-- 'kernel' or 'collection', and `name` is the kernel's or the collection's name.
create or replace macro board_rows_at(board_scope, moment) as table
with boards_then as (
    select name, gpu, stack_version, group_id, content_id from core.boards
    where scope = board_scope and holds_at(valid_from, valid_to, moment)
)

select * from rows_on('boards_then')
