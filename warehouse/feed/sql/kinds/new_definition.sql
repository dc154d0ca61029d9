-- A kernel that has appeared on the list of kernels. The very first read of the list announces nothing.
select definition_id, definition, collection from followed_kernels where is_new order by definition_id
