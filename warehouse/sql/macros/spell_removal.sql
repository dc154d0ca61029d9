-- How a sentence about a removed submission ends, such as ` was disqualified: It cached its output.`
create or replace macro spell_removal(verb, reason) as concat(' ', verb, ': ' || nullif(rtrim(reason, '. '), ''), '.')
