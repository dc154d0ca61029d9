-- Expands each board in the named table into one row per user on it, with the user's rank and figures. The table needs
-- a content_id, which identifies what the board showed at one time. Pass only the times that you need, for speed.
create or replace macro rows_on(boards_table) as table
select *
from (
    select chosen.*, unnest(contents.ranks) as rank, unnest(contents.row_ids) as row_id
    from query_table(boards_table) as chosen
    inner join facts.boards as contents using (content_id)
)
inner join facts.board_rows using (row_id)
