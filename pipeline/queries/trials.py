"""Read harness traces into a temporary table, which the scoring macros take. The warehouse itself is untouched."""

import io
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from pipeline.naming import resolve_kernel
from pipeline.queries import lookup
from pipeline.queries.connection import Row, Warehouse
from pipeline.queries.manifests import shared_spec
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


def load_runs(warehouse: Warehouse, paths: Sequence[Path]) -> list[Run]:
    """A run's place in the list is its run_id in the table."""
    runs = _read_runs(warehouse, paths)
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
    warehouse.connection.execute(
        f"""create temp table {TABLE} as
        select unnest(from_json(?, '{_COLUMNS}'), recursive := true), null::double as baseline_ms""",
        [json.dumps(rows)],
    )
    unmatched = f"select run_id, position from {TABLE} anti join matched_cases('{TABLE}') using (run_id, position)"
    for run_id, position in sorted(warehouse.connection.execute(unmatched).fetchall()):
        runs[run_id].strays.append(runs[run_id].trials[position])
    return runs


def _read_runs(warehouse: Warehouse, paths: Sequence[Path]) -> list[Run]:
    find_kernel = cache(partial(resolve_kernel, ids_by_name=lookup.kernel_ids(warehouse)))
    spec = cache(partial(shared_spec, warehouse))
    scorable = {
        row["definition"]: row for row in warehouse.rows("from core.bounds join definitions using (definition)")
    }
    runs: dict[tuple[str, str | None], Run] = {}
    for path in dict.fromkeys(paths):
        for trial in _read_file(path):
            where = f"{path}, line {trial.line}"
            try:
                definition = find_kernel(trial.definition)
            except UsageError as error:
                raise UsageError(f"{where}: {error}") from error
            if not (facts := scorable.get(definition)):
                raise lookup.EmptyWarehouseError(f"baselines and bounds of {definition}")
            if trial.gpu not in (None, facts["gpu"]):
                raise PipelineError(
                    f"{where}: measured on {trial.hardware}, but the baselines and bounds hold for the "
                    f"{facts['gpu']} alone, so it cannot be scored"
                )
            if unsaid := _missing_axes(trial, spec(facts["operation_digest"]), spec(facts["workload_digest"])):
                raise PipelineError(f"{where}: its axes fit several cases, since it lacks {', '.join(unsaid)}")
            runs.setdefault((definition, trial.solution), Run(definition, trial.solution)).trials.append(trial)
    return list(runs.values())


def _missing_axes(trial: TraceCase, operation: Row, suite: Row) -> list[str]:
    """The variable axes that would tell apart the cases that fit the trial. A trace need not name other axes."""
    named = {name.lower(): size for name, size in trial.axes.items()}
    fitting = [case["axes"] for case in suite["cases"] if named.items() <= case["axes"].items()]
    variables = (name for name, axis in operation["axes"].items() if axis["role"] == "variable")
    return [name for name in variables if len({axes.get(name) for axes in fitting}) > 1]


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
