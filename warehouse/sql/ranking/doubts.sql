-- One row per group (a kernel, GPU and software version), with its doubts. A doubt is a span of time in which our board
-- may be wrong, from starts_at until just before ends_at, with a reason: `not_read` if we may lack results, `disputed`
-- if NVIDIA's board differs from ours, and so on. An entry, below, is the result that is a user's best in the group.
-- Grain: definition, gpu, stack_version
-- Storage: table
with on_old_scale as (
    -- In a rescore, the site scores a group's results again. A score that was last read before then cannot be compared
    -- with newer scores, and may wrongly rank as its user's entry until the first board after the rescore.
    select rescored.group_id, submitted_at, least(ended_at, coalesce(valid_from, rescored_at)) as ends_at
    from (select group_id, max(rescored_at) as rescored_at from temp.rescores where is_new_scale group by all) as rescored
    asof left join kernel_boards() as boards on rescored.group_id = boards.group_id and rescored_at <= valid_from
    inner join temp.latest_reads on rescored.group_id = latest_reads.group_id
    where coalesce(scored_at < rescored_at, true)
),

-- Groups in which we cannot be sure of a user's second-best result, from `since` on. That result may be among the
-- submissions that we never read (a gap), or we may wrongly count it as gone, or have only its score before a rescore.
partly_known as (
    select group_id, gap_from as since from temp.gaps
    union all
    select group_id, '-infinity'::timestamp from temp.dropped_results inner join core.results using (result_id)
    union all
    select group_id, '-infinity'::timestamp from on_old_scale
),

-- Entries in such groups that have stopped counting. Until the next board, we do not know which result replaced them.
-- An entry that turned private has no row in `results`, so it counts as ended from its first read.
ended_early as (
    select shown.group_id, coalesce(ended_at, first_read_at) as ended_at, coalesce(left_at, 'infinity') as left_at
    from core.shown_results as shown
    left join core.results using (result_id)
    semi join partly_known on shown.group_id = partly_known.group_id and since < last_read_at
    where is_current is not true
),

spans as (
    select group_id, 'not_read' as reason, gap_from + interval 1 microsecond as starts_at, closed_at as ends_at
    from temp.gaps
    union all
    select ended_early.group_id, 'not_read', ended_at, coalesce(valid_from, 'infinity')
    from ended_early
    asof left join (select * from kernel_boards() where len(unread_users) = 0) as whole
        on ended_early.group_id = whole.group_id and left_at <= valid_from
    where ended_at < left_at
    union all
    -- An entry that was removed at no stated time may have gone at any moment since the last read that showed it. If
    -- we only infer that an entry moved to another user in a merge of accounts, its whole span is in doubt.
    select
        entries.group_id, 'undated_removal',
        greatest(valid_from, case
            when results.end_cause is distinct from 'new_owner' then greatest(shown_at, if(left_out_since is null, null, listed_at))
        end + interval 1 microsecond), valid_to
    from core.entries
    inner join core.results using (result_id)
    inner join temp.latest_reads using (result_id)
    where not is_current and (left_out_since is not null or not is_end_stated)
    union all
    select group_id, 'mixed_scales', submitted_at, ends_at from on_old_scale
    union all
    select group_id, reason, starts_at, ends_at from temp.board_holds
    union all
    select group_id, 'unconfirmed', least(missing_since, valid_from + interval 1 microsecond), 'infinity'::timestamp
    from temp.groups
    inner join core.missing_kernels using (definition)
    left join (select * from kernel_boards() where valid_to is null) using (group_id)
    where not is_retired
    union all
    select group_id, 'lost_reads', '-infinity'::timestamp, 'infinity'::timestamp from temp.groups semi join core.kernels_to_reread using (definition)
    union all
    select group_id, 'disputed', disputed_from, 'infinity'::timestamp from core.disputes
),

-- A rescore or a dispute gives many spans with the same end. The longest contains the others, so only it is kept.
longest as (
    select group_id, {'starts_at': min(starts_at), 'ends_at': ends_at, 'reason': reason} as doubt
    from spans
    where starts_at < ends_at
    group by group_id, ends_at, reason
)

select definition, gpu, stack_version, group_id, coalesce(list_sort(list(doubt) filter (where doubt is not null)), []) as doubts
from temp.groups
left join longest using (group_id)
group by definition, gpu, stack_version, group_id
