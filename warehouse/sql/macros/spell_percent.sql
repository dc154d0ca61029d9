-- A positive share as a percentage, which is never rounded to nothing.
create or replace macro spell_percent(share) as if(share < 0.0005, 'under 0.1%', printf('%.1f%%', 100 * share::double))
