-- Turns a case's axes (a JSON object of input sizes) into a sorted list of `name=value` in lower case. Timings are
-- matched to cases in this form.
create or replace macro axis_terms(axes) as
list_sort([lower(axis.key) || '=' || axis.value for axis in map_entries(axes::json::map(varchar, bigint))])
