-- Facts are only appended to, except for the four small tables at the top, which each build replaces.
-- A content table holds each distinct value once, under a 64-bit hash (content_id);
-- an observation says that a read saw it. There are no keys, which would triple the load time: the loader skips
-- known content, and `pipeline verify` checks uniqueness.
create schema facts;

-- One row: how much of the archive's logs this file holds, and which code built it.
create table facts.progress (log_offset bigint, journal_offset bigint, fingerprint varchar);

-- For each log of the archive, where this file stopped in it and the hash of the line that ends there.
create table facts.marks (log varchar, end_offset bigint, line_hash varchar);

-- One row: the time of the last entry that was applied.
create table facts.last_applied (latest_at timestamp);

-- One row: the snapshot, where it ends in the read log, and the version that built this file.
create table facts.about (snapshot varchar, log_offset bigint, version varchar);

create table facts.jobs (
    job_id varchar, command varchar, started_at timestamp, finished_at timestamp, outcome varchar,
    is_published boolean, requests bigint, rows_new bigint, rows_changed bigint, rows_quarantined bigint,
    failures bigint, message varchar, snapshot varchar
);

create table facts.documents (document varchar, pack varchar, position bigint, stored_bytes bigint, size_bytes bigint);

-- Every read of a file, and those live reads that brought news. read_id grows with the position in the log, and
-- sequence with the order in which the reads were applied. A file whose wrappers date its replies has a row for each.
-- public_location is the location if it is the source's own public address, and else null.
create table facts.reads (
    read_id bigint, job_id varchar, source varchar, adapter varchar, authority integer, origin varchar,
    read_at timestamp, logged_at timestamp, location varchar, document varchar, is_filtered boolean,
    is_republished boolean, sequence bigint, is_part boolean, public_location varchar
);

-- Observations of all but submissions. The subject names the thing within its kind.
-- For a kernel's board, listed_from says that the same fetch listed every row that was submitted from then on.
create table facts.observations (
    read_id bigint, position integer, kind varchar, subject varchar, content_id bigint, listed_from timestamp
);

-- When reads were found to be lost, by a repair or after a restore.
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

-- The name is on the observation, so that a rename changes no content. It is null where the row itself was not read.
-- Here and below, is_private marks what only the operator could know. The normalizer decides it, and sharing obeys it.
create table facts.submission_observations (
    read_id bigint, position integer, submission_id bigint, content_id bigint, username varchar,
    is_withdrawn boolean, is_abridged boolean, is_private boolean
);

-- A merged collector's word that a submission which was public is private now.
create table facts.made_private (submission_id bigint, noted_at timestamp);

create table facts.submissions (
    content_id bigint, submission_id bigint, type varchar, user_id bigint, kernel_id bigint, kernel_name varchar,
    collection_submission_id bigint, is_private boolean, status varchar, is_correct boolean, sol_score double,
    latency_ms double, avg_speedup double, fast_1_count bigint, fast_1_total bigint, gpu varchar, worker varchar,
    stack_version varchar, is_disqualified boolean, disqualification_reason varchar, disqualification_source varchar,
    disqualified_at timestamp, submitted_at timestamp, finished_at timestamp, stated_run_digest varchar
);

-- submission_latency_ms is the total that came with them, which tells the evaluation that they belong to.
create table facts.case_results (
    content_id bigint, submission_id bigint, position integer, axes varchar, latency_ms double, baseline_ms double,
    sol_score double, submission_latency_ms double
);

-- scope is 'kernel' or 'collection'. unread_users had their rows quarantined; a null among them is an unknown user.
-- row_ids and ranks are parallel lists, which the macro rows_on reads.
create table facts.boards (
    content_id bigint, scope varchar, scope_id bigint, name varchar, gpu varchar, stack_version varchar,
    row_count integer, unread_users bigint[], row_ids bigint[], ranks bigint[]
);

-- Each distinct row of a board once, however many versions of the board show it. The rank is not part of it, since
-- that changes whenever somebody else moves past. row_id counts the rows as they are first seen: a year of boards lists
-- millions of them, and a small number takes a quarter of the room of a hash.
create table facts.board_rows (
    row_id bigint, content_id bigint, user_id bigint, username varchar, sol_score double, latency_ms double,
    avg_speedup double, fast_1_count bigint, fast_1_total bigint, solved_count bigint, solved_total bigint,
    submitted_at timestamp, board_submission_id bigint
);

-- The rows of a board that are no entrants, such as the bound and the baseline.
create table facts.board_references (
    content_id bigint, name varchar, sol_score double, latency_ms double, avg_speedup double, fast_1_count bigint,
    fast_1_total bigint
);

-- A stretch of a kernel's live listing that was read without a hole: every row submitted after oldest_at and up to
-- newest_at. is_from_start says that the listing had nothing older either. An empty listing has no times.
-- has_newer_rows says that a backfill of certain days left the rows after newest_at out.
create table facts.listing_spans (
    read_id bigint, position integer, kernel_id bigint, oldest_at timestamp, newest_at timestamp, is_from_start boolean,
    has_newer_rows boolean, is_private boolean
);

-- What a republishing source says of a run. The comparison key may be only a prefix.
create table facts.republished_claims (
    read_id bigint, position integer, submission_id bigint, content_id bigint, run_digest varchar,
    implementation_digest varchar, workload_digest varchar, protocol_digest varchar, environment_digest varchar,
    comparison_key varchar, run_id varchar, rank bigint, published_at timestamp
);

-- The digests of one version of a submission under one version of its definition.
create table facts.runs (
    content_id bigint, operation_digest varchar, workload_digest varchar, implementation_digest varchar,
    protocol_digest varchar, environment_digest varchar, run_digest varchar, comparison_key varchar
);

-- canonical is the very text that was hashed. Metadata is kept only where no submission or definition supplies it.
-- Naming the compression halves both the time to load this table and its size.
create table facts.manifests (
    digest varchar using compression uncompressed, kind varchar, canonical varchar using compression zstd,
    submission_id bigint, metadata varchar
);

-- A row that was first read in private and then in public is here twice, as is such a field in facts.drift.
create table facts.quarantine (
    content_id bigint, read_id bigint, position integer, locator varchar, reason varchar, raw varchar,
    submission_id bigint, is_private boolean
);

-- The fields that a kernel's live rows of one kind have come with, and are therefore expected to.
create table facts.usual_fields (read_id bigint, position integer, subject varchar, fields varchar[]);

create table facts.drift (
    content_id bigint, read_id bigint, position integer, subject varchar, field varchar, is_private boolean
);

create table facts.notes (
    note_id bigint, noted_at timestamp, submission_id bigint, run_digest varchar, kind varchar, text varchar
);

-- The lines of the feed's log, by their offsets, and their events.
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
