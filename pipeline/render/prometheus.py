"""Formats the output of `pipeline status` as Prometheus metrics, for the node exporter's textfile collector."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from typing import get_args

from schemas.summary import Outcome

# An item that is a number or a time becomes a gauge even if it is not described here.
_HELP = {
    "last_success_at": "When the last ingest or backfill that succeeded ended; 0 if none has.",
    "last_published_at": "When the last release was published; 0 if none has been.",
    "failing_kernels": "Kernels whose last fetch failed.",
    "definitions": "Definitions in the warehouse.",
    "submissions": "Submissions in the warehouse.",
    "ranked_results": "Rows of the leaderboard.",
    "board_only_share": "The share of ranked results that are known only from boards.",
    "quarantined_rows": "Rows that could not be used.",
    "drift_fields": "Fields that the source has added or dropped.",
    "site_submissions": "How many submissions the site counts.",
    "disputed_boards": "Kernel boards on which our ranks differ from the newest published ones.",
    "disputed_standings": "Collections' standings that differ from the newest published ones.",
}
_FLAGS = {
    "running_job": ("job_running", "Whether a job is running."),
    "unfinished_backfill": ("backfill_unfinished", "Whether a backfill waits to be resumed."),
    "release": ("warehouse_readable", "Whether there is a release that can be opened."),
}


def metrics(items: Mapping[str, object], is_healthy: bool | None) -> Iterator[str]:
    """Yields the lines of the output. `is_healthy` is None if no health check was asked for."""
    if is_healthy is not None:
        yield from _gauge("healthy", "Whether `status --max-age` passes.", {"": is_healthy})
    for item, value in items.items():
        text = _HELP.get(item, f"The item {item} of `pipeline status`.")
        if item in _FLAGS:
            yield from _gauge(*_FLAGS[item], {"": value is not None})
        elif item == "last_outcome":
            samples = {f'{{outcome="{outcome}"}}': value == outcome for outcome in get_args(Outcome)}
            yield from _gauge("last_job_outcome", "1 for the outcome of the last job that ended.", samples)
        elif item.endswith("_at"):
            seconds = value.replace(tzinfo=UTC).timestamp() if isinstance(value, datetime) else 0
            yield from _gauge(item.removesuffix("_at") + "_timestamp_seconds", text, {"": seconds})
        elif isinstance(value, int | float):
            yield from _gauge(item, text, {"": value})


def _gauge(name: str, text: str, samples: Mapping[str, float]) -> Iterator[str]:
    yield f"# HELP pipeline_{name} {text}\n"
    yield f"# TYPE pipeline_{name} gauge\n"
    for labels, value in samples.items():
        yield f"pipeline_{name}{labels} {int(value) if isinstance(value, bool) else value}\n"
