-- For each definition that has bounds, the GPU that the bounds apply to and the id of their current version.
create or replace macro current_bounds() as table
select definition, gpu, bounds_id from core.bounds inner join core.bounds_versions using (definition)
where valid_to is null
