"""Read harness traces into a temporary table, which the scoring macros take. The warehouse itself is untouched."""

import io
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from pipeline import log
from pipeline.queries import lookup
from pipeline.queries.connection import Row, Warehouse
from pipeline.queries.manifests import shared_spec
from pipeline.text.formatting import first_few
from pipeline.text.name_matching import resolve_whole_name
from schemas.errors import BadDocumentError, PipelineError, UsageError
from schemas.traces import TraceCase
from sources.files.document import Document
from sources.traces import BATCH_SUMMARY, EmptyTraceError, read_trace, trace_files

TABLE = "trials"
_COLUMNS = """[{"run_id": "integer", "position": "integer", "definition": "varchar", "axes": "varchar",
    "status": "varchar", "latency_ms": "double"}]"""


@dataclass
class Run:
    """The trials of one solution on one definition, from any number of files."""

    definition: str
    solution: str | None
    files: set[Path] = field(default_factory=set)
    trials: list[TraceCase] = field(default_factory=list)
    strays: list[TraceCase] = field(default_factory=list)  # Trials whose axes fit no case.


def load_runs(
    warehouse: Warehouse, paths: Sequence[Path], kernel: str | None, by_file: bool, slowdown: float
) -> list[Run]:
    """A run's place in the list is its run_id in the table, whose latencies are `slowdown` times the measured ones."""
    runs = _read_runs(warehouse, paths, kernel, by_file)
    rows = [
        {
            "run_id": run_id,
            "position": position,
            "definition": run.definition,
            "axes": json.dumps(trial.axes),
            "status": trial.status,
            "latency_ms": trial.latency_ms and trial.latency_ms * slowdown,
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


def _read_runs(warehouse: Warehouse, paths: Sequence[Path], kernel: str | None, by_file: bool) -> list[Run]:
    traces = _read_paths(paths)
    find_kernel = _kernel_finder(warehouse, kernel, {trial.definition for each in traces.values() for trial in each})
    spec = cache(partial(shared_spec, warehouse))
    scorable = {
        row["definition"]: row for row in warehouse.rows("from core.bounds join definitions using (definition)")
    }
    runs: dict[tuple[str, str | None, Path | None], Run] = {}
    for path, trials in traces.items():
        for trial in trials:
            where = f"{path}, line {trial.line}"
            try:
                definition = find_kernel(trial.definition)
            except UsageError as error:
                raise UsageError(f"{where}: {error}. --kernel says which one the trace is of") from error
            if not (facts := scorable.get(definition)):
                raise lookup.EmptyWarehouseError(f"baselines and bounds of {definition}")
            if trial.gpu not in (None, facts["gpu"]):
                raise PipelineError(
                    f"{where}: measured on {trial.hardware}, but the baselines and bounds hold for the "
                    f"{facts['gpu']} alone, so it cannot be scored"
                )
            if unsaid := _missing_axes(trial, spec(facts["operation_digest"]), spec(facts["workload_digest"])):
                raise PipelineError(f"{where}: its axes fit several cases, since it lacks {', '.join(unsaid)}")
            key = (definition, trial.solution, path if by_file else None)
            run = runs.setdefault(key, Run(definition, trial.solution))
            run.trials.append(trial)
            run.files.add(path)
    return list(runs.values())


def _kernel_finder(warehouse: Warehouse, kernel: str | None, names: set[str]) -> Callable[[str], str]:
    """Gives the kernel for each of the `names` that the traces use."""
    if kernel is None:
        ids, retired = lookup.kernel_ids(warehouse), lookup.retired_kernels(warehouse)
        return cache(lambda name: resolve_whole_name(name, ids, retired))
    if len(names) > 1:
        raise UsageError(f"--kernel names one kernel, but the traces are of {len(names)}: {first_few(sorted(names))}")
    definition = lookup.find_kernel(warehouse, kernel)
    return lambda _: definition


def _missing_axes(trial: TraceCase, operation: Row, suite: Row) -> list[str]:
    """The variable axes that would tell apart the cases that fit the trial. A trace need not name other axes."""
    named = {name.lower(): size for name, size in trial.axes.items()}
    fitting = [case["axes"] for case in suite["cases"] if named.items() <= case["axes"].items()]
    variables = (name for name, axis in operation["axes"].items() if axis["role"] == "variable")
    return [name for name in variables if len({axes.get(name) for axes in fitting}) > 1]


def _read_paths(paths: Sequence[Path]) -> dict[Path, list[TraceCase]]:
    """Each file once, even if its folder is named too."""
    traces: dict[str, tuple[Path, list[TraceCase]]] = {}
    # A shell's `out/*` names the batch runner's summary too.
    for path in [path for path in paths if path.name != BATCH_SUMMARY] or paths:
        is_folder = path.is_dir()
        files = {
            file: _read_file(file, may_be_empty=is_folder) for file in (trace_files(path) if is_folder else [path])
        }
        if not any(files.values()):
            raise PipelineError(f"{path}: the folder holds no trace")
        for file, trials in files.items():
            traces.setdefault(os.path.realpath(file), (file, trials))
    return dict(traces.values())


def _read_file(path: Path, may_be_empty: bool) -> list[TraceCase]:
    if path.is_file():
        document = Document.of_path(path)
    else:
        piped = path.read_bytes()  # A document is read more than once, which a pipe cannot be.
        document = Document(lambda: io.BytesIO(piped))
    try:
        return read_trace(document)
    except BadDocumentError as error:
        if may_be_empty and isinstance(error, EmptyTraceError):  # One kernel of a batch may have failed to start.
            log.warning("skipped an empty trace", file=str(path))
            return []
        raise PipelineError(f"{path}: {error}") from error
    except MemoryError:
        raise PipelineError(f"{path}: out of memory; give the command more, or split the file") from None
