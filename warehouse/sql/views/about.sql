-- One row: which dataset this is. Cite the snapshot, and `pipeline export --snapshot` builds it again.
-- Grain: snapshot
-- Storage: view
-- snapshot: A short digest that names the reads that this release was built from, up to the last that brought news.
-- last_read_at: When the newest of them was made. `pipeline status` tells when the site was last asked.
-- version: The version of pipeline that built it.
select snapshot, (select max(least(read_at, logged_at)) from facts.reads) as last_read_at, version from facts.about
