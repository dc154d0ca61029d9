-- Whether our copy of a board (ranking) is certainly right from `since` to `until`, both included. A null time is now.
-- `doubts` lists the spans in which it may be wrong. A null list means that nothing is known of it, and gives false.
create or replace macro is_complete(doubts, since, until) as
coalesce(len([
    doubt for doubt in doubts
    if doubt.starts_at <= coalesce(until, 'infinity'::timestamp)
        and (doubt.ends_at = 'infinity'::timestamp or doubt.ends_at > since)
]) = 0, false)
