-- The sentence for a rename, in three pieces. The second is `linked_name` if that is the old or the new name, so that a
-- page can link it. Otherwise the sentence is one piece.
create or replace macro spell_rename(old_name, new_name, linked_name) as
case linked_name
    when old_name then ['', old_name, concat(' is now called ', new_name, '.')]
    when new_name then [old_name || ' is now called ', new_name, '.']
    else [concat(old_name, ' is now called ', new_name, '.')]
end
