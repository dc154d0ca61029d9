-- One row per name, past or present, of a known kernel. Rows that have a name but no kernel id find their kernel here.
-- Grain: name
-- Storage: temporary
select name, arg_min(kernel_id, (preference, kernel_id)) as kernel_id
from temp.kernel_names
group by name
