-- Whether a span holds a moment. A null moment is now, and a span with a null end is still open.
create or replace macro holds_at(valid_from, valid_to, moment) as
coalesce(valid_from <= moment, true) and (valid_to is null or coalesce(valid_to > moment, false))
