-- For each definition with bounds, the GPU that they are for and the id of their current version.
create or replace macro current_bounds() as table
select definition, gpu, bounds_id from core.bounds inner join core.bounds_versions using (definition)
where valid_to is null
