-- Whether a moment lies in the span from valid_from until just before valid_to. A null moment is now, and a null
-- valid_to means that the span has not ended.
create or replace macro holds_at(valid_from, valid_to, moment) as
coalesce(valid_from <= moment, true) and (valid_to is null or coalesce(valid_to > moment, false))
