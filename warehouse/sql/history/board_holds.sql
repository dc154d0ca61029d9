-- One row per board (named by `subject`) and period in which every reply for it was bad: a 404, or suspiciously empty
-- or short. `reason` is `closed` once the board has answered 404 for a day, and otherwise `unconfirmed`.
-- A period ends at the next good reply, or at infinity. If it has not ended, or its reason is `closed`, it starts right
-- after the last good reply, since the board may have changed at any time after that. Any other period starts at its
-- first bad reply. is_closed says that the board is still closed.
-- Grain: subject, ends_at
-- Storage: temporary
with unaccepted as (
    select subject, kind, valid_from as read_at
    from temp.subject_versions
    anti join core.boards using (subject, read_id)
    where kind in ('board', 'held board', 'absent board', 'closed board') and origin <> 'undated'
),

runs as (
    select
        unaccepted.subject,
        regexp_extract(unaccepted.subject, '(\w+) (\d+), (.*), (.*)', ['scope', 'id', 'gpu', 'stack_version']) as board,
        if(bool_or(kind = 'closed board'), 'closed', 'unconfirmed') as reason,
        max(earlier.valid_from) + interval 1 microsecond as after_accepted_at,
        min(read_at) as first_read_at,
        coalesce(later.valid_from, 'infinity') as ends_at
    from unaccepted
    asof left join core.boards as earlier on unaccepted.subject = earlier.subject and read_at >= earlier.valid_from
    asof left join core.boards as later on unaccepted.subject = later.subject and read_at < later.valid_from
    group by unaccepted.subject, later.valid_from
)

select
    subject,
    group_id_of(kernels.definition, board.gpu, board.stack_version) as group_id,
    collections.collection,
    board.gpu,
    board.stack_version,
    reason,
    coalesce(if(reason = 'closed' or ends_at = 'infinity', after_accepted_at, null), first_read_at) as starts_at,
    ends_at,
    reason = 'closed' and ends_at = 'infinity' as is_closed
from runs
left join core.kernels on board.scope = 'kernel' and board.id::bigint = kernel_id
left join temp.current_collections as collections on board.scope = 'collection' and board.id::bigint = collection_id
-- A 404 is normal for a board that was never served and has no rankable submission, so it is left out.
where after_accepted_at is not null
    or group_id in (select group_id from temp.current_submissions where unrankable_reason is null)
