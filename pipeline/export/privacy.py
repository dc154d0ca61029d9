"""The published release as it may be shared.

Views are never filtered one by one. Where a release holds anything private, the SQL models are built anew in memory
from its public facts alone, so that no view, present or future, has a private row to show.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import duckdb
from duckdb import DuckDBPyConnection

from pipeline.release.connection import open_warehouse
from schemas.errors import PipelineError
from warehouse.archive.layout import DataDir
from warehouse.models import build_models
from warehouse.quoting import text_literal
from warehouse.releases.reader import first_line
from warehouse.releases.settings import OFFLINE

# A rejected row counts as private unless it shows otherwise: it is a public submission, a board row, a definition,
# or a republisher's record.
_IS_PUBLIC_REJECT = """coalesce(
    try(raw ->> 'submission_mode') = 'release',
    try(json_exists(raw, 'rank') or json_exists(raw, 'gpu_types')) and not contains(raw, '"submission_mode"'),
    false
) or read_id in (select read_id from {facts}.reads where is_republished)"""

_HAS_PRIVATE = f"""
select exists (from facts.submissions where mode <> 'release')
    or exists (from facts.quarantine where not ({_IS_PUBLIC_REJECT.format(facts="facts")}))
"""

# Every version of a submission that is private now, and the private versions of one that has become public.
_FIND_PRIVATE = f"""
create table private.ids as select submission_id from published.core.scored_submissions where mode <> 'release';

create table private.versions as
select * from published.facts.submissions where mode <> 'release' or submission_id in (from private.ids);

create table private.contents as
select content_id from private.versions
union select content_id from published.facts.case_results where submission_id in (from private.ids)
union select content_id from published.facts.quarantine
where submission_id in (from private.ids) or not ({_IS_PUBLIC_REJECT.format(facts="published.facts")});

create table private.digests as
with referred as (
    select content_id, unnest([implementation_digest, protocol_digest, environment_digest, run_digest]) as digest
    from (from published.facts.runs union all by name from published.facts.republished_claims)
)
select digest from referred where digest is not null
group by digest having bool_and(content_id in (from private.contents));

create table private.reads as
with sighted as (
    select read_id, content_id from published.facts.observations
    union all select read_id, content_id from published.facts.submission_observations
    union all select read_id, content_id from published.facts.quarantine
)
select read_id from sighted group by read_id having bool_and(content_id in (from private.contents));

-- Without its submission, an old board row would pass for a public result of its own.
create table private.board_rows as
select user_id, sol_score, latency_ms from private.versions
except select user_id, sol_score, latency_ms from published.core.results;

-- An old collection board may still name a user whose every result has since become private.
create table private.users as
select user_id from private.versions
except select user_id from published.core.scored_submissions where mode = 'release'
except select user_id from published.core.results
except select user_id from published.core.collection_ranks;

-- The view hides the figures of what has become private.
create table private.feed as from published.feed;
"""

_WHOLE = "select * from {}"
_WITHOUT_PRIVATE_CONTENT = "select * from {} anti join private.contents using (content_id)"

# What may be shared of each table of facts. One that is not named here is shared empty.
PUBLIC_FACTS = {
    **dict.fromkeys(["progress", "documents", "drift"], _WHOLE),
    **dict.fromkeys(["kernels", "kernel_lists", "collections", "definitions", "boards"], _WHOLE),
    "listing_spans": _WHOLE,
    # The boards of a stack that only private rows name were read because of those rows.
    "board_references": """select * from {} where content_id not in (
        select content_id from published.facts.boards where row_count = 0 and stack_version in (
            select stack_version from private.versions except select stack_version from published.core.results
        )
    )""",
    **dict.fromkeys(
        [
            "observations",
            "submission_observations",
            "submissions",
            "case_results",
            "republished_claims",
            "runs",
            "quarantine",
        ],
        _WITHOUT_PRIVATE_CONTENT,
    ),
    "quarantine": _WITHOUT_PRIVATE_CONTENT,
    "board_rows": """select * from {}
        anti join private.board_rows as hidden using (user_id, sol_score, latency_ms)
        anti join private.users using (user_id)""",
    **dict.fromkeys(["feed_baseline", "timeline", "usual_fields"], "select * from {} limit 0"),
    "feed_batches": _WHOLE,
    "feed_events": """select batch_id, shown.* exclude (seen_at, job_id, detail) replace (
            if(caused_by_user_id in (from private.users), null, caused_by_user_id) as caused_by_user_id,
            if(caused_by_user_id in (from private.users), null, caused_by_username) as caused_by_username
        )
        from private.feed as shown
        inner join (select cursor, batch_id from {}) using (cursor)
        anti join private.users using (user_id)""",
    "jobs": "select * replace (null::varchar as message) from {}",
    "manifests": "select * from {} anti join private.digests using (digest)",
    "notes": "select * from {} anti join private.ids using (submission_id)",
    "reads": "select * from {} anti join private.reads using (read_id)",
}


@contextmanager
def open_shareable(data_dir: DataDir, *, include_private: bool) -> Iterator[DuckDBPyConnection]:
    """The views of one release, however many are published meanwhile."""
    try:
        with ExitStack() as stack:
            connection = stack.enter_context(open_warehouse(data_dir))
            if not include_private and connection.execute(_HAS_PRIVATE).fetchall() == [(True,)]:
                [(path,)] = connection.execute(
                    "select path from duckdb_databases() where database_name = current_database()"
                ).fetchall()
                connection = stack.enter_context(duckdb.connect(config=OFFLINE))
                _build_public_models(connection, path)
            yield connection
    except (duckdb.CatalogException, duckdb.BinderException) as error:
        raise PipelineError(
            f"the warehouse in {data_dir.root} is from another version ({first_line(error)}); run `pipeline rebuild`"
        ) from error
    except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
        raise PipelineError(first_line(error)) from error


def _build_public_models(connection: DuckDBPyConnection, release: str) -> None:
    connection.execute(f"attach {text_literal(release)} as published (read_only); set enable_progress_bar = false")
    connection.execute("attach ':memory:' as private")
    connection.execute(_FIND_PRIVATE)
    connection.execute("attach ':memory:' as facts")  # From here on, the name is ambiguous in the published views.
    tables = connection.execute(
        "select table_name from duckdb_tables() where database_name = 'published' and schema_name = 'facts'"
    ).fetchall()
    for (table,) in tables:
        rows = PUBLIC_FACTS.get(table, "select * from {} limit 0").format(f"published.facts.{table}")
        connection.execute(f"create view facts.{table} as {rows}")
    build_models(connection)
