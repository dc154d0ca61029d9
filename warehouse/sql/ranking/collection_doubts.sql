-- One row per collection, GPU and stack, with the doubts about its standings, written as in `doubts`: those of all its
-- boards, and its own. is_disputed says that the newest published standings differ from ours.
-- Grain: collection, gpu, stack_version
-- Storage: table
with tables as (
    select * exclude (gpus) from core.collections cross join (select distinct gpu, stack_version from temp.groups)
),

inherited as (
    select collection, gpu, stack_version, list_distinct(flatten(list(doubts))) as doubts
    from (select collection, unnest(definitions) as definition from core.collections)
    inner join core.doubts using (definition)
    group by collection, gpu, stack_version
),

published as (
    select name as collection, gpu, stack_version, valid_from from collection_boards_at(null::timestamp)
),

-- A published score has six decimals. Users whom no rule tells apart may come in any order.
differing as (
    select collection, gpu, stack_version, valid_from
    from ranked_totals(null::timestamp)
    inner join published using (collection, gpu, stack_version)
    qualify coalesce(abs(sol_score - published_sol_score) > 1.001e-6, true) or (
        rank <> published_rank and count(*) over (partition by collection, gpu, stack_version, sol_score, last_submitted_at) = 1
    )
),

disputed as (
    select counted_in as collection, gpu, stack_version, min(valid_from) as disputed_from
    from (select *, unnest([collection, 'all']) as counted_in from differing)
    group by all
)

select
    collection,
    gpu,
    stack_version,
    disputed_from is not null and collection <> 'all' as is_disputed,
    list_sort(list_concat(doubts, [
        {'starts_at': own.starts_at, 'ends_at': 'infinity'::timestamp, 'reason': own.reason}
        for own in [
            {'reason': 'not_read', 'starts_at': if(is_size_known and len(definitions) = definition_count, null, '-infinity'::timestamp)},
            {'reason': 'unconfirmed', 'starts_at': missing_since},
            {'reason': 'disputed', 'starts_at': disputed_from}
        ]
        if own.starts_at is not null
    ])) as doubts
from tables
left join inherited using (collection, gpu, stack_version)
left join disputed using (collection, gpu, stack_version)
