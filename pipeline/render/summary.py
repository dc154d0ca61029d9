"""A job's summary, in words or as a row."""

from pathlib import Path

from pipeline import log
from pipeline.render.formats import Format
from pipeline.render.rows import print_rows
from schemas.summary import Summary


def in_words(summary: Summary, warehouse: Path) -> str:
    counts = f"{summary.rows_new:,} new, {summary.rows_changed:,} changed, {summary.rows_quarantined:,} quarantined"
    outcome = f"Published {warehouse}. Submissions: {counts}." if summary.is_published else "No news."
    requests = f" Requests: {summary.requests:,}." if summary.requests else ""
    failures = f" Failures: {summary.failures:,}." if summary.failures else ""
    return "\n".join(filter(None, [summary.remarks, outcome + requests + failures]))


def print_row(summary: Summary, format: Format) -> None:
    row = summary.row()
    print_rows(list(row), [list(row.values())], format)


def print_summary(summary: Summary, warehouse: Path, format: Format) -> None:
    if format is Format.TABLE:
        print(in_words(summary, warehouse), flush=True)
    else:
        print_row(summary, format)
    log.job_ended(summary)
