"""Read traces: the timings that NVIDIA's benchmark harness writes for local runs. They never enter the warehouse."""

from collections.abc import Iterable
from pathlib import Path

from pydantic import ValidationError

from schemas.errors import BadDocumentError
from schemas.traces import PASSED, TraceCase, TraceLine, gpu_name
from schemas.validation import explain, validate
from sources.files.document import Document
from sources.files.json_values import Item

BATCH_SUMMARY = "summary.json"
_BATCH_TRACES = "traces.json"


class EmptyTraceError(BadDocumentError):
    pass


def trace_files(folder: Path) -> list[Path]:
    """Find the traces.json files of NVIDIA's batch runner at any depth or, if there are none, all JSON and JSONL files.

    Hidden files and folders are skipped: macOS, editors and notebooks keep their own copies there.
    """
    visible = (path for path in folder.rglob("*.json*") if not _is_hidden(path.relative_to(folder)))
    files = sorted(path for path in visible if path.is_file() and path.name != BATCH_SUMMARY)
    return [path for path in files if path.name.startswith(_BATCH_TRACES)] or files


def read_trace(document: Document) -> list[TraceCase]:
    """Every line of the trace, in order. One bad line fails the file, since a score without that case would mislead."""
    return _read_cases(document.items())


def read_trace_values(values: Iterable[object]) -> list[TraceCase]:
    """Like `read_trace`, for lines that the caller has already parsed."""
    return _read_cases(Item(value, line, end=0) for line, value in enumerate(values, start=1))


def _read_cases(items: Iterable[Item]) -> list[TraceCase]:
    cases = [_read_case(item) for item in items]
    if not cases:
        raise EmptyTraceError("the trace is empty")
    return cases


def _is_hidden(path: Path) -> bool:
    return any(part.startswith(".") for part in path.parts)


def _read_case(item: Item) -> TraceCase:
    if not isinstance(item.value, dict) or item.value.keys().isdisjoint({"definition", "workload"}):
        raise BadDocumentError(f"{item.where}: not a harness trace, whose lines have a definition and a workload")
    try:
        trace = validate(TraceLine, item.value)
    except ValidationError as error:
        raise BadDocumentError(f"{item.where}: {explain(error)}") from error
    evaluation = trace.evaluation
    hardware = evaluation.environment.hardware if evaluation and evaluation.environment else None
    return TraceCase(
        definition=trace.definition,
        solution=trace.solution,
        axes=trace.workload.axes,
        status=evaluation.status if evaluation else None,
        latency_ms=evaluation.performance.latency_ms if evaluation and evaluation.performance else None,
        gpu=gpu_name(hardware or "") or None,
        hardware=hardware,
        line=item.line,
        has_locked_clocks=evaluation.has_locked_clocks if evaluation else None,
        uuid=_text(trace.workload.uuid),
        failure_log=_text(evaluation.log) if evaluation and evaluation.status != PASSED else None,
    )


def _text(value: object) -> str | None:
    """The text of an unvalidated field. A lone surrogate is replaced, since DuckDB would refuse it."""
    return str(value).encode(errors="replace").decode() if value else None
