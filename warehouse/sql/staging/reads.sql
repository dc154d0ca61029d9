-- One row per read of a reply or file, except for superseded loads. Loading a file with a date (`load --as-of`)
-- supersedes every load of the same file that had no date, and every earlier load of it whose date lay in the future.
-- Grain: read_id
-- Storage: table
with correctable as (
    select * from facts.reads where origin = 'undated' or (origin = 'dated' and read_at > logged_at)
),

corrected as (
    select correctable.read_id
    from correctable
    inner join facts.reads as dated using (document)
    where dated.origin = 'dated'
        and dated.is_part is not true
        and (correctable.origin = 'undated' or dated.logged_at > correctable.logged_at)
)

select * from facts.reads anti join corrected using (read_id)
