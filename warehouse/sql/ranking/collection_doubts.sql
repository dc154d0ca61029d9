-- One row per collection (set of kernels), GPU and stack (evaluator version), with its doubts: the periods in which its
-- standings (users' overall ranks) may be wrong, each with a reason. They include the doubts of all its kernels'
-- boards. is_disputed says that the latest published standings differ from ours.
-- Grain: collection, gpu, stack_version
-- Storage: table
with inherited as (
    select collection, gpu, stack_version, list_distinct(flatten(list(doubts))) as doubts
    from (select collection, unnest(definitions) as definition from core.collections)
    inner join core.doubts using (definition)
    group by collection, gpu, stack_version
),

published as (
    select name as collection, gpu, stack_version, max(valid_from) + interval 1 microsecond as after_last_read
    from core.boards where scope = 'collection' and valid_to is null group by all
),

on_hold as (
    select collection, gpu, stack_version, list({'starts_at': starts_at, 'ends_at': ends_at, 'reason': reason}) as holds
    from temp.board_holds group by all
),

disputed as (
    select counted_in as collection, gpu, stack_version, min(valid_from) as disputed_from
    from (select *, unnest([collection, 'all']) as counted_in from core.collection_disputes)
    group by all
)

select
    collection, gpu, stack_version,
    disputed_from is not null and collection <> 'all' as is_disputed,
    list_sort(list_concat(doubts, holds, [
        {'starts_at': own.starts_at, 'ends_at': 'infinity'::timestamp, 'reason': own.reason}
        for own in [
            {'reason': 'not_read', 'starts_at': if(is_size_known and len(definitions) = definition_count, null, '-infinity'::timestamp)},
            {'reason': 'unconfirmed', 'starts_at': if(missing_since is null, null, least(missing_since, after_last_read))},
            {'reason': 'disputed', 'starts_at': disputed_from}
        ]
        if own.starts_at is not null
    ])) as doubts
from core.collections
cross join (select distinct gpu, stack_version from temp.groups)
left join inherited using (collection, gpu, stack_version)
left join published using (collection, gpu, stack_version)
left join on_hold using (collection, gpu, stack_version)
left join disputed using (collection, gpu, stack_version)
