-- A public submission that has been disqualified.
select * exclude (kind) from new_removals where kind = 'disqualification' order by all
