-- One row per input row that could not be loaded, however often it was read.
-- Grain: document, locator, reason, raw
-- Storage: view
-- locator: The file or URL where it was first read, and the place within it.
-- reason: What is wrong with it.
-- raw: The row as JSON.
-- submission_id: The submission that it claims to be, if that can be read.
-- read_at: When it was first read.
select * from core.rejected_rows
