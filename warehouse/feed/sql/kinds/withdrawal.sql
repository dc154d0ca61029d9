-- A public result that its listing or its board no longer shows.
select * exclude (kind) from new_removals where kind = 'withdrawal' order by all
