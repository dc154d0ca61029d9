"""Loads traces into a temporary table for the SQL scoring macros, without changing the warehouse.

A trace is the output of NVIDIA's benchmark harness. Each of its lines is a trial: one timing of one test case.
"""

import io
import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

import orjson

from pipeline import log
from pipeline.queries import lookup
from pipeline.queries.connection import Row, Warehouse
from pipeline.text.formatting import first_few, spell_axes
from schemas.errors import BadDocumentError, PipelineError, UsageError
from schemas.traces import TraceCase
from sources.files.document import Document
from sources.traces import BATCH_SUMMARY, EmptyTraceError, read_trace, read_trace_values, trace_files

TABLE = "trials"
STDIN = "-"
_COLUMNS = """[{"run_id": "integer", "position": "integer", "definition": "varchar", "axes": "varchar",
    "status": "varchar", "latency_ms": "double", "uuid": "varchar", "log": "varchar"}]"""
_SCORABLE = """
    with shared as (select digest, canonical from facts.manifests where submission_id is null)
    select definition, gpu, operation.canonical as operation, suite.canonical as suite
    from core.bounds
    inner join definitions using (definition)
    inner join shared as operation on operation.digest = operation_digest
    inner join shared as suite on suite.digest = workload_digest
"""


@dataclass
class Run:
    """The trials of one solution on one definition (a problem of the benchmark), from any number of files."""

    definition: str
    solution: str | None
    files: set[str] = field(default_factory=set)
    trials: list[TraceCase] = field(default_factory=list)
    unmatched: list[TraceCase] = field(default_factory=list)  # Trials whose axes match no case of the definition.


def create_trials(warehouse: Warehouse, runs: Sequence[Run], slowdown: float) -> None:
    """Creates the table. A run's run_id is its index in `runs`, and each latency is multiplied by `slowdown`."""
    rows = [
        {
            "run_id": run_id,
            "position": position,
            "definition": run.definition,
            "axes": orjson.dumps(trial.axes).decode(),
            "status": trial.status,
            "latency_ms": trial.latency_ms and trial.latency_ms * slowdown,
            "uuid": trial.uuid,
            "log": trial.failure_log,
        }
        for run_id, run in enumerate(runs)
        for position, trial in enumerate(run.trials)
    ]
    warehouse.connection.execute(
        f"""create temp table {TABLE} as
        select unnest(from_json(?, '{_COLUMNS}'), recursive := true), null::double as baseline_ms""",
        [orjson.dumps(rows).decode()],
    )


def read_runs(warehouse: Warehouse, given: Sequence[object], kernel: str | None, by_file: bool) -> list[Run]:
    """Groups the traces' trials into runs. Each item of `given` is a path, a parsed line or a list of parsed lines."""
    traces = _read_traces(given)
    find_kernel = _kernel_finder(warehouse, kernel, {trial.definition for each in traces.values() for trial in each})
    scorable = {row["definition"]: row for row in warehouse.rows(_SCORABLE)}

    @cache
    def fit(definition: str, axes: tuple[tuple[str, int], ...]) -> tuple[bool, list[str]]:
        return _fit(dict(axes), scorable[definition])

    runs: dict[tuple[str, str | None, str | None], Run] = {}
    for file, trials in traces.items():
        for trial in trials:
            where = f"{file}, line {trial.line}"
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
            has_case, missing_axes = fit(definition, tuple(trial.axes.items()))
            if missing_axes:
                raise PipelineError(f"{where}: its axes fit several cases, since it lacks {', '.join(missing_axes)}")
            key = (definition, trial.solution, file if by_file else None)
            run = runs.setdefault(key, Run(definition, trial.solution))
            run.trials.append(trial)
            run.files.add(file)
            if not has_case:
                run.unmatched.append(trial)
    for run in runs.values():
        if len(run.unmatched) == len(run.trials):
            first = spell_axes(run.trials[0].axes)
            raise PipelineError(f"no trial has the axes of a case of {run.definition}; the first has {first}")
    return list(runs.values())


def _kernel_finder(warehouse: Warehouse, kernel: str | None, names: set[str]) -> Callable[[str], str]:
    """Returns a function that finds the kernel for a name in the traces. --kernel, if given, overrides the name."""
    if kernel is None:
        return lookup.kernel_finder(warehouse, is_whole=True)
    if len(names) > 1:
        raise UsageError(f"--kernel names one kernel, but the traces are of {len(names)}: {first_few(sorted(names))}")
    definition = lookup.find_kernel(warehouse, kernel)
    return lambda _: definition


def _fit(axes: dict[str, int], definition: Row) -> tuple[bool, list[str]]:
    """Returns whether any case matches these axes, and which further axes are needed to match only one case.

    With the cases (batch=1, seq=128) and (batch=1, seq=256), a trial that gives only batch=1 returns (True, ["seq"]).
    """
    named = {name.lower(): size for name, size in axes.items()}
    cases = orjson.loads(definition["suite"])["spec"]["cases"]
    declared = orjson.loads(definition["operation"])["spec"]["axes"]
    fitting = [case["axes"] for case in cases if named.items() <= case["axes"].items()]
    variables = (name for name, axis in declared.items() if axis["role"] == "variable")
    return bool(fitting), [name for name in variables if len({case.get(name) for case in fitting}) > 1]


def _read_traces(given: Sequence[object]) -> dict[str, list[TraceCase]]:
    """The trials by file name. Each list in `given` counts as a file, and all its dicts together as another file."""
    paths: list[str] = []
    values: dict[str, list[object]] = {}
    for index, trace in enumerate(given):
        if isinstance(trace, str | os.PathLike):
            paths.append(os.fsdecode(trace))
        elif isinstance(trace, list | tuple):
            values[f"traces[{index}]"] = list(trace)
        elif isinstance(trace, dict):
            values.setdefault("traces", []).append(trace)
        else:
            raise UsageError(f"traces takes paths, dicts or lists of dicts, not {type(trace).__name__}")
    if not given:
        raise UsageError("name a trace to score")
    return _read_paths(paths) | {name: _read(name, partial(read_trace_values, values[name])) for name in values}


def _read_paths(names: Sequence[str]) -> dict[str, list[TraceCase]]:
    """The trials by file name. A file is included once, even if both it and its folder are named."""
    traces: dict[str, tuple[str, list[TraceCase]]] = {}
    # The harness writes a summary file beside its traces, and `out/*` matches it. Skip it unless nothing else is named.
    for name in dict.fromkeys([name for name in names if Path(name).name != BATCH_SUMMARY] or names):
        if name == STDIN:
            traces[name] = ("stdin", _read("stdin", partial(read_trace, _piped(sys.stdin.buffer.read()))))
            continue
        path = Path(name)
        is_folder = path.is_dir()
        files = {
            file: _read(str(file), partial(read_trace, _document(file)), may_be_empty=is_folder)
            for file in (trace_files(path) if is_folder else [path])
        }
        if not any(files.values()):
            raise PipelineError(f"{path}: the folder holds no trace")
        for file, trials in files.items():
            traces.setdefault(os.path.realpath(file), (str(file), trials))
    return dict(traces.values())


def _document(path: Path) -> Document:
    return Document.of_path(path) if path.is_file() else _piped(path.read_bytes())


def _piped(content: bytes) -> Document:
    """A Document is read several times and a pipe can be read only once, so the content is kept in memory."""
    return Document(lambda: io.BytesIO(content))


def _read(file: str, read: Callable[[], list[TraceCase]], may_be_empty: bool = False) -> list[TraceCase]:
    try:
        return read()
    except BadDocumentError as error:
        if may_be_empty and isinstance(error, EmptyTraceError):  # One kernel of a batch may have failed to start.
            log.warning("skipped an empty trace", file=file)
            return []
        raise PipelineError(f"{file}: {error}") from error
    except MemoryError:
        raise PipelineError(f"{file}: out of memory; give the command more, or split the file") from None
