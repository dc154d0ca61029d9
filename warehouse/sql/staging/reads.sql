-- One row per read that counts. Dating a file corrects an earlier load of it that had no date, or one in the future.
select reads.*
from facts.reads
anti join (select document, read_id from facts.reads where origin = 'dated') as dated
    on reads.document = dated.document
    and (reads.origin = 'undated' or (reads.read_at > reads.logged_at and reads.origin = 'dated' and dated.read_id > reads.read_id))
