-- The time by which a read (of a reply or a file) is ordered. A file loaded without a date must never override what was
-- read from the site, so it is placed before first_live_at, the first time that the same thing was read from the site.
create or replace macro effective_time(origin, read_at, first_live_at) as
case when origin = 'undated' then least(read_at, first_live_at - interval 1 microsecond) else read_at end
