-- One row per collection, GPU, stack and span in which its standings are known for certain: its size is known, and that
-- many of its definitions have a complete board. The span is written as in complete_spans.
-- Grain: collection, gpu, stack_version, complete_from
-- Storage: table
with spans as (
    select unnest(list_distinct([collection, 'all'])) as counted_in, complete_spans.*
    from core.complete_spans
    inner join core.counted_definitions using (definition)
),

steps as (
    select counted_in as collection, gpu, stack_version, complete_from as moment, 1 as step from spans
    union all
    select counted_in, gpu, stack_version, complete_until, -1 from spans where complete_until is not null
),

counts as (
    select
        collection,
        gpu,
        stack_version,
        moment as complete_from,
        lead(moment) over timeline as complete_until,
        sum(sum(step)) over timeline as definition_count
    from steps
    group by collection, gpu, stack_version, moment
    window timeline as (partition by collection, gpu, stack_version order by moment)
)

select counts.* exclude (definition_count)
from counts
semi join (select * from core.collections where is_size_known) using (collection, definition_count)
