-- Each user's entry (best result) on each board at a moment, with its rank. A null moment is now.
create or replace macro entries_at(moment) as table
select results.*, row_number() over (partition by group_id order by sort_key desc) as rank
from core.results
semi join (select result_id from core.entries where holds_at(valid_from, valid_to, moment)) using (result_id)
