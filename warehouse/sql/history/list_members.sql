-- One row per id that has ever been on the API's list of kernels or of collections. missing_since is null while the id
-- is on the list. has_stayed_away says that a read at least a day after missing_since still lacked the id.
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
