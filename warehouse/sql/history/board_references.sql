-- The rows of each leaderboard, as last read, that belong to no user, such as the row for the latency that scores 0.5.
-- `subject` is the text that identifies the leaderboard.
-- Grain: subject, name
-- Storage: table
select
    boards.subject,
    boards.scope,
    boards.name as board_name,
    boards.gpu,
    boards.stack_version,
    board_references.* exclude (content_id),
    boards.document
from core.boards
inner join facts.board_references using (content_id)
where boards.valid_to is null
