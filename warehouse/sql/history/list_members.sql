-- One row per id that the live list of kernels, or that of collections, has ever had. missing_since is null while the
-- list has it. has_stayed_away says that the list still lacked it a day later.
-- Grain: kind, id
-- Storage: temporary
with lists as (
    select kind, ids, valid_from, valid_to, max(valid_from) over (partition by kind) as last_read_at
    from temp.subject_versions
    inner join facts.id_lists using (content_id)
)

select
    kind,
    id,
    arg_max_null(valid_to, valid_from) as missing_since,
    coalesce(missing_since + interval 1 day <= last_read_at, false) as has_stayed_away
from (select *, unnest(ids) as id from lists)
group by kind, id, last_read_at
