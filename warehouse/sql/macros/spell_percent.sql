-- A positive share as a percentage, which is never rounded to nothing.
create or replace macro spell_percent(share) as
case when share < 0.0005 then 'under 0.1%' else printf('%.1f%%', 100 * share::double) end
