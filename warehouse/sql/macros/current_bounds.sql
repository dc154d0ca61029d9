-- For each kernel with bounds (the latencies that score 1), the GPU that they apply to and the id of today's bounds.
create or replace macro current_bounds() as table
select definition, gpu, bounds_id from core.bounds inner join core.bounds_versions using (definition)
where valid_to is null
