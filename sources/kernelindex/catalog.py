"""Pick the SOL-ExecBench runs, and the rows that they refer to, out of an export of the KernelIndex site's catalog.

The export is a database dump with one {"table": ..., "row": ...} per line, and its tables come in any order.
"""

from collections import Counter
from collections.abc import Iterable, Iterator

from schemas.kernelindex import CatalogRow
from schemas.records import Drift, Json, Record, Rejected, Skipped
from sources.files.document import Document
from sources.kernelindex.manifests import BadRunError, dig, read_fields
from sources.kernelindex.runs import LEADERBOARD, OTHER_SOURCES, may_be_cut, rejected, source_of, why_skipped

_UNUSED_TABLES = """operation_aliases measurements record_events artifacts model_revisions serving_stack_revisions
    serving_configurations serving_workloads serving_runs serving_measurements"""
_COLUMNS = {
    "sources": "id slug kind name policy createdAt",
    "projects": "id slug name normalizedName canonicalUrl licenseExpression manifest createdAt",
    "operations": "id slug family name schemaVersion semanticDigest manifest tags createdAt supersedesId",
    "workloads": "id operationId workloadDigest schemaVersion manifest shapeSummary dtypes layoutKeys createdAt",
    "implementations": """id projectId operationId slug implementationDigest sourceRevision language framework
        targetArchitectures licenseExpression sourceAvailable installable title installKind installCommand
        licenseDeclared role manifest createdAt supersedesId""",
    "benchmark_runs": """id runDigest implementationId workloadId sourceId status observedAt publishedAt
        hardwareVendor hardwareModel hardwareArchitecture driverMajor cudaMajor protocolKey environmentKey
        correctnessKey comparisonKey primaryMetric primaryValue primaryUnit sampleCount uncertaintyLow
        uncertaintyHigh reported reproducedByKernelindex independentReplicationCount sourceAvailable installable
        licenseExpression primaryStatistic hasRawEvidence sourceNative environmentSummary manifest supersedesId
        retractedAt retractionReason solScore""",
}


class Catalog:
    """Keeps only the needed rows in memory, by reading the export four times.

    The passes find, in turn: SOL-ExecBench's row in the table `sources`; its runs; the runs' implementations and
    workloads; and the projects and operations that the implementations and workloads refer to.
    """

    def __init__(self, document: Document) -> None:
        self.runs: list[tuple[str, Json]] = []  # Each run's place in the file, such as "line 12", and its row.
        self._document = document
        self._rows: dict[tuple[str, str], Json] = {}

    def read(self) -> Iterator[Record]:
        """Fill the catalog. Yields the rejected lines, unknown tables and columns, and counts of skipped rows."""
        counts: Counter[str] = Counter()
        skipped: Counter[str] = Counter()
        yield from self._read_runs(counts, skipped)
        runs = [run for _, run in self.runs]
        self._fetch(
            _references(runs, "implementations", "implementationId") | _references(runs, "workloads", "workloadId")
        )
        unnamed = [row for row in self._rows_of("implementations") if whole_author(row.get("manifest")) is None]
        self._fetch(
            _references(self._rows_of("workloads"), "operations", "operationId")
            | _references(unnamed, "projects", "projectId")
        )
        yield from self._drift(counts)
        if other_runs := counts.pop("benchmark_runs", 0):
            skipped[OTHER_SOURCES] += other_runs
        yield from (Skipped(what, count) for what, count in skipped.items())
        if unused := counts.total() - len(self._rows):
            yield Skipped("other rows of the catalog", unused)

    def row(self, table: str, row_id: object) -> CatalogRow:
        if not isinstance(row_id, str) or (table, row_id) not in self._rows:
            raise BadRunError(f"the export lacks the row {row_id!r:.60} of {table}")
        return read_fields(CatalogRow, self._rows[table, row_id], f"the row {row_id} of {table}")

    def _read_runs(self, counts: Counter[str], skipped: Counter[str]) -> Iterator[Record]:
        source_id = self._source_id()
        for item in self._document.items():
            table, row = dig(item.value, "table"), dig(item.value, "row")
            if not isinstance(table, str) or not isinstance(row, dict):
                yield Rejected.of(item.where, 'not a line of the export, which has a "table" and a "row"', item.value)
            elif table == "benchmark_runs" and source_id is not None and row.get("sourceId") == source_id:
                if what := why_skipped(row.get("manifest")):
                    skipped[what] += 1
                else:
                    self.runs.append((item.where, row))
            elif table == "benchmark_runs" and source_id is None and source_of(row.get("manifest")) == LEADERBOARD:
                yield rejected(item.where, BadRunError(f"the export lacks the row {LEADERBOARD} of sources"), row)
            else:
                counts[table] += 1

    def _source_id(self) -> object:
        for item in self._document.items():
            if dig(item.value, "table") == "sources" and dig(item.value, "row", "slug") == LEADERBOARD:
                return dig(item.value, "row", "id")
        return None

    def _fetch(self, wanted: set[tuple[str, str]]) -> None:
        for item in self._document.items():
            if not wanted:
                break
            table, row_id = dig(item.value, "table"), dig(item.value, "row", "id")
            if isinstance(table, str) and isinstance(row_id, str) and (table, row_id) in wanted:
                wanted.remove((table, row_id))
                self._rows[table, row_id] = item.value["row"]

    def _rows_of(self, table: str) -> list[Json]:
        return [row for (row_table, _), row in self._rows.items() if row_table == table]

    def _drift(self, tables: Iterable[str]) -> Iterator[Drift]:
        unknown = {("KernelIndex export", table) for table in set(tables) - {*_COLUMNS, *_UNUSED_TABLES.split()}}
        for table, columns in _COLUMNS.items():
            rows = [run for _, run in self.runs] if table == "benchmark_runs" else self._rows_of(table)
            unknown |= {(f"KernelIndex {table}", name) for name in set().union(*rows) - set(columns.split())}
        return (Drift(subject, name.encode(errors="backslashreplace").decode()) for subject, name in sorted(unknown))


def whole_author(implementation: object) -> str | None:
    """The author in an implementation's JSON, or None if the name is so long that KernelIndex may have cut it."""
    match dig(implementation, "metadata", "authors"):
        case [{"name": str(name)}, *_] if not may_be_cut(name):
            return name
    return None


def _references(rows: Iterable[Json], table: str, column: str) -> set[tuple[str, str]]:
    return {(table, row[column]) for row in rows if isinstance(row.get(column), str)}
