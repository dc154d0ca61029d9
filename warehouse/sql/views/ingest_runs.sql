-- One row per job (a run of a command that writes), up to the last job that published a new warehouse, which means that
-- it replaced the database that queries read. `pipeline status` also sees later jobs.
-- Grain: job_id
-- Storage: view
-- job_id: The job's id, which also names the archive files that hold the replies and files that it read.
-- command: ingest, backfill, load, merge, note, rebuild or repair.
-- started_at: When it started.
-- finished_at: When it ended; null if it was killed.
-- outcome: ok, partial (a read failed or a row was unusable; exit code 3), failed or interrupted.
-- is_published: Whether it published a new warehouse.
-- requests: HTTP requests made, retries included.
-- rows_new: Submissions that the warehouse did not have.
-- rows_changed: Changes that it recorded to submissions that the warehouse already had.
-- rows_quarantined: Rows set aside as unusable for the first time.
-- failures: Kernels, collections or files that could not be read.
-- message: Why the job failed, if it did; otherwise the error of the first thing that it could not read.
-- snapshot: The id of the data that it published, which `pipeline export --snapshot` takes; null if it published nothing.
select *
from facts.jobs
qualify row_number() over (partition by job_id order by finished_at desc nulls last) = 1
order by started_at
