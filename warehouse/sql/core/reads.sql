-- One row per read that counts. Dating a file corrects an earlier load of it that had no date, or one in the future.
with correctable as (
    select * from facts.reads where origin = 'undated' or (origin = 'dated' and read_at > logged_at)
),

corrected as (
    select correctable.read_id
    from correctable
    inner join facts.reads as dated using (document)
    where dated.origin = 'dated' and (correctable.origin = 'undated' or dated.read_id > correctable.read_id)
)

select * from facts.reads anti join corrected using (read_id)
