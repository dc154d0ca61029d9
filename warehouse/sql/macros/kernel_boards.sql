-- The history of the site's ranking (board) of each kernel, with a row for each time that the ranking was recorded.
-- core.boards also has the rankings over whole collections of kernels, which are left out here.
create or replace macro kernel_boards() as table select * from core.boards where scope = 'kernel'
