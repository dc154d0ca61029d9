-- Each row of a table of boards, repeated for every entrant that it shows, with the entrant's rank and figures.
-- A board's history is long, so choose the boards before the call.
create or replace macro rows_on(boards_table) as table
select *
from (
    select chosen.*, unnest(contents.ranks) as rank, unnest(contents.row_ids) as row_id
    from query_table(boards_table) as chosen
    inner join facts.boards as contents using (content_id)
)
inner join facts.board_rows using (row_id)
