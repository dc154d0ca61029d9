-- The latest published standings of each collection at a moment, or now if the moment is null. A collection that the
-- site has removed is left out, since its standings are no longer read.
create or replace macro collection_boards_at(moment) as table
select boards.*
from core.boards
inner join core.collections on boards.name = collections.collection
where scope = 'collection' and holds_at(valid_from, valid_to, moment)
