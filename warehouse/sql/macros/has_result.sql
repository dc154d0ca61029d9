-- Whether a submission measured anything: it ran to the end, was correct and has a latency. Its type must be `kernel`,
-- since the row for an upload of a whole collection of kernels has no result of its own. Never null.
create or replace macro has_result(type, status, is_correct, latency_ms) as
coalesce(type = 'kernel' and status = 'COMPLETED' and is_correct and latency_ms > 0, false)
