"""Read harness traces into a temporary table, which the scoring macros take. The warehouse itself is untouched."""

import io
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from duckdb import DuckDBPyConnection

from pipeline.answers import lookup
from pipeline.answers.manifest_text import read_manifests
from pipeline.naming import resolve_kernel
from schemas.errors import BadDocumentError, PipelineError, UsageError
from schemas.traces import TraceCase
from sources.files.document import Document
from sources.traces import read_trace

TABLE = "trials"
_COLUMNS = """[{"run_id": "integer", "position": "integer", "definition": "varchar", "axes": "varchar",
    "status": "varchar", "latency_ms": "double"}]"""


@dataclass
class Run:
    """The trials of one solution on one definition, from any number of files."""

    definition: str
    solution: str | None
    trials: list[TraceCase] = field(default_factory=list)
    strays: list[TraceCase] = field(default_factory=list)  # Trials whose axes fit no case.


@dataclass(frozen=True)
class _Shapes:
    """A definition's cases, with the names of their axes in lower case."""

    cases: list[dict[str, int]]
    variables: list[str]  # As declared. Cases may also differ in other axes, which a trace need not name.

    def left_open_by(self, trial: TraceCase) -> list[str]:
        named = {name.lower(): size for name, size in trial.axes.items()}
        fitting = [case for case in self.cases if named.items() <= case.items()]
        return [name for name in self.variables if len({case.get(name) for case in fitting}) > 1]


def load_runs(connection: DuckDBPyConnection, paths: Sequence[Path]) -> list[Run]:
    """A run's place in the list is its run_id in the table."""
    runs = _read_runs(connection, paths)
    rows = [
        {
            "run_id": run_id,
            "position": position,
            "definition": run.definition,
            "axes": json.dumps(trial.axes),
            "status": trial.status,
            "latency_ms": trial.latency_ms,
        }
        for run_id, run in enumerate(runs)
        for position, trial in enumerate(run.trials)
    ]
    connection.execute(
        f"""create temp table {TABLE} as
        select unnest(from_json(?, '{_COLUMNS}'), recursive := true), null::double as baseline_ms""",
        [json.dumps(rows)],
    )
    unmatched = f"select run_id, position from {TABLE} anti join matched_cases('{TABLE}') using (run_id, position)"
    for run_id, position in sorted(connection.execute(unmatched).fetchall()):
        runs[run_id].strays.append(runs[run_id].trials[position])
    return runs


def _read_runs(connection: DuckDBPyConnection, paths: Sequence[Path]) -> list[Run]:
    kernel_ids = lookup.kernel_ids(connection)
    gpus = dict(connection.execute("select definition, gpu from core.bounds").fetchall())
    definitions: dict[str, str] = {}
    shapes: dict[str, _Shapes] = {}
    runs: dict[tuple[str, str | None], Run] = {}
    for path in dict.fromkeys(paths):
        for trial in _read_file(path):
            where = f"{path}, line {trial.line}"
            if trial.definition not in definitions:
                try:
                    definitions[trial.definition] = resolve_kernel(trial.definition, kernel_ids)
                except UsageError as error:
                    raise UsageError(f"{where}: {error}") from error
            definition = definitions[trial.definition]
            if definition not in gpus:
                raise lookup.EmptyWarehouseError(f"baselines and bounds of {definition}")
            if trial.gpu not in (None, gpus[definition]):
                raise PipelineError(
                    f"{where}: measured on {trial.hardware}, but the baselines and bounds hold for the "
                    f"{gpus[definition]} alone, so it cannot be scored"
                )
            if definition not in shapes:
                shapes[definition] = _read_shapes(connection, definition)
            if unsaid := shapes[definition].left_open_by(trial):
                raise PipelineError(f"{where}: its axes fit several cases, since it lacks {', '.join(unsaid)}")
            runs.setdefault((definition, trial.solution), Run(definition, trial.solution)).trials.append(trial)
    return list(runs.values())


def _read_shapes(connection: DuckDBPyConnection, definition: str) -> _Shapes:
    query = "select operation_digest, workload_digest from definitions where definition = ?"
    [digests] = connection.execute(query, [definition]).fetchall()
    manifests = read_manifests(connection, *digests)
    operation, suite = (manifests[digest]["spec"] for digest in digests)
    variables = [name for name, axis in operation["axes"].items() if axis["role"] == "variable"]
    return _Shapes([case["axes"] for case in suite["cases"]], variables)


def _read_file(path: Path) -> list[TraceCase]:
    if path.is_file():
        document = Document.of_path(path)
    else:
        piped = path.read_bytes()  # A document is read more than once, which a pipe cannot be.
        document = Document(lambda: io.BytesIO(piped))
    try:
        return read_trace(document)
    except BadDocumentError as error:
        raise PipelineError(f"{path}: {error}") from error
