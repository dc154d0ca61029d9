-- A positive fraction as a percentage. A tiny fraction reads `under 0.1%`, never `0.0%`.
create or replace macro spell_percent(share) as
case when share < 0.0005 then 'under 0.1%' else printf('%.1f%%', 100 * share::double) end
