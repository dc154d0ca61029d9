-- A public result has disappeared from the site's list of submissions, or from the site's ranking for its kernel.
select * exclude (kind) from new_removals where kind = 'withdrawal' order by all
