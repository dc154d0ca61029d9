-- Every version of every kernel's board, without the boards of collections.
create or replace macro kernel_boards() as table select * from core.boards where scope = 'kernel'
