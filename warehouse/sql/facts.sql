-- The fact tables, which pipeline/normalize fills from the archive, and from which every SQL model is built. They are
-- only appended to, except for the first four, which each build replaces.
-- A read is one reply or file, read at one time. It is live if it came straight from the API. A table of contents holds
-- each distinct value once, under a 64-bit hash of the value (content_id). An observation records that a read saw a
-- content. A board is a ranking that the site publishes. No table declares a key, which would triple the load time.
-- Instead the loader skips known content, and `pipeline verify` checks uniqueness.
create schema facts;

-- One row: how much of the read log and of the journal (the log of jobs) this warehouse holds, and which code built it.
create table facts.progress (log_offset bigint, journal_offset bigint, fingerprint varchar);

-- For each log of the archive, the offset up to which this warehouse holds it, and the hash of the line ending there.
create table facts.marks (log varchar, end_offset bigint, line_hash varchar);

-- One row: the time of the last record of the read log that was applied.
create table facts.last_applied (latest_at timestamp);

-- One row: the snapshot (the citable name of this dataset), where it ends in the read log, and the version of pipeline
-- that built this file.
create table facts.about (snapshot varchar, log_offset bigint, version varchar);

create table facts.jobs (
    job_id varchar, command varchar, started_at timestamp, finished_at timestamp, outcome varchar,
    is_published boolean, requests bigint, rows_new bigint, rows_changed bigint, rows_quarantined bigint,
    failures bigint, message varchar, snapshot varchar
);

create table facts.documents (document varchar, pack varchar, position bigint, stored_bytes bigint, size_bytes bigint);

-- Every read of a file, and each live read that found something new. read_id grows with the position in the log, and
-- sequence with the order in which the reads were applied. If a file holds replies with their own dates, each reply
-- gets a row, marked is_part. public_location is the location if it is the source's public address, and else null.
create table facts.reads (
    read_id bigint, job_id varchar, source varchar, adapter varchar, authority integer, origin varchar,
    read_at timestamp, logged_at timestamp, location varchar, document varchar, is_filtered boolean,
    is_republished boolean, sequence bigint, is_part boolean, public_location varchar
);

-- Observations of everything except submissions. `subject` identifies the thing within its kind, as a kernel's id does.
-- listed_from is set only for a kernel's board: all submissions from that time on were fetched along with the board.
create table facts.observations (
    read_id bigint, position integer, kind varchar, subject varchar, content_id bigint, listed_from timestamp
);

-- One row for each time that reads were found missing from the archive, after a repair or a restored backup.
create table facts.losses (lost_at timestamp);

create table facts.kernels (content_id bigint, kernel_id bigint, name varchar, collections varchar[]);

-- The ids in a live reply of /kernels or /collections.
create table facts.id_lists (content_id bigint, ids bigint[]);

create table facts.collections (
    content_id bigint, collection_id bigint, name varchar, kernel_count bigint, kernel_ids bigint[], gpus varchar[]
);

create table facts.definitions (
    content_id bigint, kernel_id bigint, name varchar, description varchar, collections varchar[], tags varchar[],
    gpus varchar[], family varchar, is_dummy_bound boolean, dtypes varchar[], correctness varchar,
    operation_digest varchar, operation_metadata varchar, workload_digest varchar, workload_metadata varchar,
    cases struct(axes varchar, baseline_ms double, sol_ms double)[]
);

-- username is here and not in the content, so that a rename changes no content. It is null on an observation that only
-- withdraws a submission or reverses the withdrawal.
-- Here and below, is_private marks data that was not public, such as the operator's own private submissions.
-- public_facts.sql keeps the marked rows out of what is shared.
create table facts.submission_observations (
    read_id bigint, position integer, submission_id bigint, content_id bigint, username varchar,
    is_withdrawn boolean, is_abridged boolean, is_private boolean
);

-- Submissions that we read as public, but that are private in another machine's archive, which was merged into ours.
create table facts.made_private (submission_id bigint, noted_at timestamp);

create table facts.submissions (
    content_id bigint, submission_id bigint, type varchar, user_id bigint, kernel_id bigint, kernel_name varchar,
    collection_submission_id bigint, is_private boolean, status varchar, is_correct boolean, sol_score double,
    latency_ms double, avg_speedup double, fast_1_count bigint, fast_1_total bigint, gpu varchar, worker varchar,
    stack_version varchar, is_disqualified boolean, disqualification_reason varchar, disqualification_source varchar,
    disqualified_at timestamp, submitted_at timestamp, finished_at timestamp, stated_run_digest varchar
);

-- The timing of each case of a submission. submission_latency_ms is the overall latency in the same reply. If the
-- submission later shows another latency, it was evaluated again and these timings are out of date.
create table facts.case_results (
    content_id bigint, submission_id bigint, position integer, axes varchar, latency_ms double, baseline_ms double,
    sol_score double, submission_latency_ms double
);

-- scope is 'kernel' or 'collection'. unread_users are the users whose rows failed validation and were quarantined, with
-- a null for each such row that names no user. row_ids and ranks are parallel lists, which the macro rows_on reads.
create table facts.boards (
    content_id bigint, scope varchar, scope_id bigint, name varchar, gpu varchar, stack_version varchar,
    row_count integer, unread_users bigint[], row_ids bigint[], ranks bigint[]
);

-- Each distinct row of a board once, however many versions of the board show it. The rank is kept in facts.boards,
-- since it changes whenever another user moves past. row_id numbers the rows in the order first seen. A year of boards
-- refers to rows millions of times, and a small number takes a quarter of the room of a hash.
create table facts.board_rows (
    row_id bigint, content_id bigint, user_id bigint, username varchar, sol_score double, latency_ms double,
    avg_speedup double, fast_1_count bigint, fast_1_total bigint, solved_count bigint, solved_total bigint,
    submitted_at timestamp, board_submission_id bigint
);

-- The rows of a board that belong to no user, such as the speed-of-light bound and the scoring baseline.
create table facts.board_references (
    content_id bigint, name varchar, sol_score double, latency_ms double, avg_speedup double, fast_1_count bigint,
    fast_1_total bigint
);

-- A stretch of a kernel's live listing (its submissions, newest first) that was read without a gap: every row submitted
-- after oldest_at and up to newest_at. is_from_start says that the listing had nothing older. An empty listing has no
-- times. has_newer_rows says that a backfill with an end date left out the rows after newest_at.
create table facts.listing_spans (
    read_id bigint, position integer, kernel_id bigint, oldest_at timestamp, newest_at timestamp, is_from_start boolean,
    has_newer_rows boolean, is_private boolean
);

-- The digests and rank that a republisher (a site that copies NVIDIA's results) states for a run. comparison_key may be
-- only a prefix.
create table facts.republished_claims (
    read_id bigint, position integer, submission_id bigint, content_id bigint, run_digest varchar,
    implementation_digest varchar, workload_digest varchar, protocol_digest varchar, environment_digest varchar,
    comparison_key varchar, run_id varchar, rank bigint, published_at timestamp
);

-- The digests (hashes) that identify a run. A submission gets a new row if it or its kernel's definition changes.
create table facts.runs (
    content_id bigint, operation_digest varchar, workload_digest varchar, implementation_digest varchar,
    protocol_digest varchar, environment_digest varchar, run_digest varchar, comparison_key varchar
);

-- A manifest is a JSON description of a run or a part of it, and `canonical` is the exact text that was hashed.
-- `metadata` is kept only where no submission or definition supplies it.
-- Naming the compression halves both the time to load this table and its size.
create table facts.manifests (
    digest varchar using compression uncompressed, kind varchar, canonical varchar using compression zstd,
    submission_id bigint, metadata varchar
);

-- Rows that failed validation. A row that was read first in private and then in public is stored twice, once with each
-- value of is_private. The same goes for an unknown field in facts.drift.
create table facts.quarantine (
    content_id bigint, read_id bigint, position integer, locator varchar, reason varchar, raw varchar,
    submission_id bigint, is_private boolean
);

-- The optional fields that live replies have filled in before, by type of row and kernel. A later reply is rejected if
-- most of its rows lack such a field.
create table facts.usual_fields (read_id bigint, position integer, subject varchar, fields varchar[]);

create table facts.drift (
    content_id bigint, read_id bigint, position integer, subject varchar, field varchar, is_private boolean
);

create table facts.notes (
    note_id bigint, noted_at timestamp, submission_id bigint, run_digest varchar, kind varchar, text varchar
);

-- One row per line of the news feed's log, which holds one job's events. batch_id is the line's offset. told_ranks are
-- ranks as the feed last announced them, stored only where the warehouse has other ranks because reads were lost.
create table facts.feed_batches (
    batch_id bigint, job_id varchar, seen_at timestamp, log_offset bigint, fingerprint varchar,
    told_ranks struct(
        definition_id bigint, collection varchar, gpu varchar, stack_version varchar, user_id bigint, username varchar,
        rank bigint, submission_id bigint, sol_score double, latency_ms double, submitted_at timestamp
    )[]
);

create table facts.feed_events (
    batch_id bigint, cursor bigint, kind varchar, definition_id bigint, definition varchar, collection varchar,
    gpu varchar, stack_version varchar, user_id bigint, username varchar, previous_rank bigint, rank bigint,
    submission_id bigint, sol_score double, cause varchar, caused_by_user_id bigint, caused_by_username varchar,
    previous_username varchar, remark varchar, is_complete boolean, is_below_bound boolean,
    is_passed_below_bound boolean
);
