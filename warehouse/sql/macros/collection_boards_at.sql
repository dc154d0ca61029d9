-- The published standings that were the newest at a moment, or now if it is null. Those of a collection that is gone are
-- not read any more, and so are left out.
create or replace macro collection_boards_at(moment) as table
select boards.*
from core.boards
inner join core.collections on boards.name = collections.collection
where scope = 'collection' and holds_at(valid_from, valid_to, moment)
