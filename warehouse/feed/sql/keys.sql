-- Keys that match a board (a kernel's, or a collection's standings) and a user between two builds of the warehouse.
create or replace temporary macro board_key(definition_id, collection) as
coalesce(definition_id::varchar, 'standings of ' || collection);

create or replace temporary macro entrant_key(user_id, username) as coalesce(user_id::varchar, 'named ' || username);
