-- A JSON object of axes as a sorted list of `name=value`, in lower case: the form in which cases are matched.
create or replace macro axis_terms(axes) as
list_sort([lower(axis.key) || '=' || axis.value for axis in map_entries(axes::json::map(varchar, bigint))])
