-- Whether none of a board's doubts touches the time from `since` to `until`, both included. A null time is now. Without
-- a list of doubts nothing is known of the board, so the answer is false.
create or replace macro is_complete(doubts, since, until) as
coalesce(len([
    doubt for doubt in doubts
    if doubt.starts_at <= coalesce(until, 'infinity'::timestamp)
        and (doubt.ends_at = 'infinity'::timestamp or doubt.ends_at > since)
]) = 0, false)
