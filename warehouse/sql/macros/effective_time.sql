-- When a read counts as made. An undated file never supersedes a live read, so it goes before the first one.
create or replace macro effective_time(origin, read_at, first_live_at) as
case when origin = 'undated' then least(read_at, first_live_at - interval 1 microsecond) else read_at end
