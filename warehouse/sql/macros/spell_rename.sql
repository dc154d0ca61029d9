-- The sentence for a rename, as a list of pieces. If `linked_name` is the old or the new name, it is the second of
-- three pieces, so that a page can make it a link. Otherwise the list has a single piece.
create or replace macro spell_rename(old_name, new_name, linked_name) as
case linked_name
    when old_name then ['', old_name, concat(' is now called ', new_name, '.')]
    when new_name then [old_name || ' is now called ', new_name, '.']
    else [concat(old_name, ' is now called ', new_name, '.')]
end
