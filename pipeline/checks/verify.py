"""Run every check. A fault is damage on our side; a difference is a disagreement with a source."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import groupby
from typing import Literal, NamedTuple

import duckdb
from duckdb import DuckDBPyConnection

from pipeline.checks import differences, facts, manifests
from pipeline.checks.backup import check_backup
from pipeline.checks.exports import check_checksums, check_ranks
from pipeline.checks.files import ArchiveChecks, check_private_copy, check_published
from pipeline.checks.leaders import check_leaders
from pipeline.release.connection import open_warehouse
from pipeline.release.fingerprint import fingerprint
from schemas.errors import PipelineError
from warehouse.archive.format import archive_format
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import DamagedArchiveError
from warehouse.releases.exports import other_version
from warehouse.releases.reader import first_line

Result = Literal["ok", "fault", "difference"]
Check = Callable[[], Iterable[tuple[str, str]]]  # Gives a pair for each problem: what is affected, and how.

_MOST_OF_A_CHECK = 10


class Finding(NamedTuple):
    check: str
    result: Result
    subject: str | None = None
    detail: str | None = None


def verify(data_dir: DataDir, backup: DataDir | None = None) -> Iterator[Finding]:
    """Yield the findings of each check, or one row for a check that passed."""
    archive_format(data_dir)
    yield from _export_findings(data_dir) if data_dir.is_export() else _directory_findings(data_dir)
    if backup:
        yield from _run("backup", partial(check_backup, data_dir, backup))


def _directory_findings(data_dir: DataDir) -> Iterator[Finding]:
    with ExitStack() as stack:
        # Open the warehouse before scanning the archive's read log. A running job only appends to the log, so in this
        # order the scan has every read that the warehouse was built from.
        try:
            connection = stack.enter_context(open_warehouse(data_dir))
        except PipelineError as error:
            if not (data_dir.read_log.exists() or data_dir.private_copy()):
                raise
            found = list(_file_findings(data_dir, ArchiveChecks(data_dir)))
            yield from found
            if not isinstance(error, DamagedArchiveError) or all(finding.result == "ok" for finding in found):
                yield Finding("warehouse", "fault", str(data_dir.root), str(error))
            return
        archive = ArchiveChecks(data_dir)
        yield from _file_findings(data_dir, archive)
        yield from _run("provenance", partial(facts.check_provenance, connection, archive.stored))
        yield from _warehouse_findings(connection)


def _export_findings(export: DataDir) -> Iterator[Finding]:
    yield from _run("checksums", partial(check_checksums, export))
    if not export.warehouse.exists():  # Only a DuckDB export has the tables that the other checks need.
        return
    try:
        with open_warehouse(export) as connection:
            other = other_version(connection, fingerprint())
    except PipelineError as error:
        other = str(error)
    if other:
        yield Finding("warehouse", "fault", str(export.warehouse), other)
        return
    yield from _run("ranks", partial(check_ranks, export))
    with open_warehouse(export) as connection:
        yield from _warehouse_findings(connection)


def _warehouse_findings(connection: DuckDBPyConnection) -> Iterator[Finding]:
    def rows_of(query: str) -> Check:
        return lambda: connection.execute(query).fetchall()

    yield from _run("keys", partial(facts.check_keys, connection))
    yield from _run("manifests", partial(manifests.check_bodies, connection))
    yield from _run("references", rows_of(manifests.BAD_REFERENCES))
    yield from _run("submission digests", rows_of(manifests.BAD_SUBMISSION_DIGESTS))
    yield from _run("comparison keys", partial(manifests.check_comparison_keys, connection))
    yield from _run("leaders", partial(check_leaders, connection))
    for name, query in differences.QUERIES.items():
        yield from _run(name, rows_of(query), "difference")


def summed_up(findings: Iterable[Finding]) -> Iterator[Finding]:
    """Shorten the findings for display: the first few of each check, and a count of the rest."""
    for (check, result), alike in groupby(findings, lambda finding: (finding.check, finding.result)):
        found = list(alike)
        if len(found) > _MOST_OF_A_CHECK + 1:
            rest = f"and {len(found) - _MOST_OF_A_CHECK:,} more"
            found[_MOST_OF_A_CHECK:] = [Finding(check, result, rest, f"--format csv or json lists all {len(found):,}")]
        yield from found


def _file_findings(data_dir: DataDir, archive: ArchiveChecks) -> Iterator[Finding]:
    yield from _run("read log", archive.check_read_log)
    yield from _run("journal", archive.check_journal)
    yield from _run("feed log", archive.check_feed)
    yield from _run("documents", archive.check_documents)
    if data_dir.private_copy() is not None:
        yield from _run("private twin", partial(check_private_copy, data_dir))
        yield from _run("published release", partial(check_published, data_dir))


def _run(name: str, check: Check, result: Result = "fault") -> list[Finding]:
    try:
        return [Finding(name, result, *found) for found in check()] or [Finding(name, "ok")]
    except (duckdb.Error, OSError) as error:
        return [Finding(name, "fault", None, f"the check could not run: {first_line(error)}")]
