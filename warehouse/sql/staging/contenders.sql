-- One row per result that may ever have been in its group's top 10. This only prunes, to keep the replay of ranks
-- linear: a result is out if its user, or ten users, already had better results that never ended. The second test
-- is made against cut-offs taken each time the group doubles in size.
with improving as (
    select result_id, group_id, entrant, strength, submitted_at, ended_at, end_cause
    from core.results
    where ended_at is null or ended_at > submitted_at
    qualify strength >= coalesce(
        max(if(ended_at is null, strength, null)) over (
            partition by group_id, entrant order by submitted_at, strength desc rows unbounded preceding
        ),
        0
    )
),

numbered as (
    select *, floor(log2(row_number() over (partition by group_id order by submitted_at, strength)))::integer as era
    from improving
),

earlier_bests as (
    select eras.group_id, eras.era, max(numbered.strength) as strength
    from (select distinct group_id, era from numbered where era >= 4) as eras
    inner join numbered on eras.group_id = numbered.group_id and eras.era > numbered.era
    where numbered.ended_at is null
    group by eras.group_id, eras.era, numbered.entrant
),

cutoffs as (
    select group_id, era, max(strength, 10)[10] as cutoff from earlier_bests group by group_id, era
)

select numbered.* exclude (era)
from numbered
left join cutoffs using (group_id, era)
where cutoff is null or strength > cutoff
