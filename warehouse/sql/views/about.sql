-- One row that identifies this dataset. Cite the snapshot: `pipeline export --snapshot` can build it again.
-- Grain: snapshot
-- Storage: view
-- snapshot: A short hash of the log of replies and files that this dataset was built from, up to the last one that brought something new.
-- last_read_at: When the latest of those replies and files was read. `pipeline status` shows when NVIDIA's site was last asked.
-- version: The version of pipeline that built it.
select snapshot, (select max(least(read_at, logged_at)) from facts.reads) as last_read_at, version from facts.about
