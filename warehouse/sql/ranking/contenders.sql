-- One row per result that may ever have been in its group's top 10. Replaying a group's ranks takes time in the square
-- of its results, so this drops those that cannot matter. It changes no answer.
-- Grain: result_id
-- Storage: temporary
with personal_bests as (
    -- A result is out if its entrant already had a better one that never ended.
    select result_id, group_id, entrant_id, sort_key, submitted_at, ended_at, end_cause
    from core.results
    where ended_at is null or ended_at > submitted_at
    qualify sort_key >= coalesce(
        max(if(ended_at is null, sort_key, null)) over (
            partition by group_id, entrant_id order by submitted_at, sort_key desc rows unbounded preceding
        ),
        0
    )
),

-- It is also out if ten entrants already had better ones that never ended. That is costly to test for each result, so
-- they are put in batches by age, each twice the size of the last, and tested against the batches before.
batched as (
    select *, floor(log2(row_number() over (partition by group_id order by submitted_at, sort_key)))::integer as batch
    from personal_bests
),

earlier_bests as (
    select batches.group_id, batches.batch, max(earlier.sort_key) as sort_key
    from (select distinct group_id, batch from batched) as batches
    inner join batched as earlier on batches.group_id = earlier.group_id and batches.batch > earlier.batch
    where earlier.ended_at is null
    group by batches.group_id, batches.batch, earlier.entrant_id
),

tenth_places as (
    select group_id, batch, max(sort_key, 10)[10] as tenth_sort_key from earlier_bests group by group_id, batch
)

select batched.* exclude (batch)
from batched
left join tenth_places using (group_id, batch)
where tenth_sort_key is null or sort_key > tenth_sort_key
