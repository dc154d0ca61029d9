-- Whether a board is known for certain from `since` to `until`, both included. A null time is now. `doubts` lists the
-- spans in which the board may be wrong. A null list means that nothing is known of the board, and gives false.
create or replace macro is_complete(doubts, since, until) as
coalesce(len([
    doubt for doubt in doubts
    if doubt.starts_at <= coalesce(until, 'infinity'::timestamp)
        and (doubt.ends_at = 'infinity'::timestamp or doubt.ends_at > since)
]) = 0, false)
