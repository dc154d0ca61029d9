-- The geometric mean of a list; null if any member is null. It adds in list order, so every run gives the same bits.
create or replace macro list_geomean(numbers) as
case
    when list_count(numbers) < len(numbers) then null
    when list_min(numbers) <= 0 then 0
    else exp(list_avg([ln(nullif(number, 0)) for number in numbers]))
end
