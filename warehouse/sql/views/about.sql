-- One row that identifies this dataset. Cite the snapshot: `pipeline export --snapshot` can build it again.
-- Grain: snapshot
-- Storage: view
-- snapshot: A short hash of the reads that this release was built from, up to the last read that brought news.
-- last_read_at: When the latest of those reads was made. `pipeline status` shows when the site was last asked.
-- version: The version of pipeline that built it.
select snapshot, (select max(least(read_at, logged_at)) from facts.reads) as last_read_at, version from facts.about
