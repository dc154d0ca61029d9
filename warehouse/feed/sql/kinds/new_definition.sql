-- A kernel that is new on a list that we had read before.
select definition_id, definition, collection from followed_kernels where is_new order by definition_id
