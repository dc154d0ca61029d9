-- The results that were their users' entries at a moment, or now if it is null, with their ranks.
create or replace macro entries_at(moment) as table
select results.*, row_number() over (partition by group_id order by sort_key desc) as rank
from core.results
semi join (select result_id from core.entries where holds_at(valid_from, valid_to, moment)) using (result_id)
