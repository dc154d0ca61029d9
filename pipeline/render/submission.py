"""Prints the answer of `pipeline show`: a result in full, or a summary of the submissions that share a given hash."""

from pipeline.queries.connection import Row, Rows
from pipeline.render.formats import Format
from pipeline.render.manifests import print_manifest
from pipeline.render.rows import print_records, print_rows, print_warning
from pipeline.render.sections import result_title, sections
from pipeline.render.terminal import print_heading, print_prose
from pipeline.text.formatting import counted, first_few, spell_group

_NAMES_SHOWN = 3


def print_submission(rows: Rows, asked_digest: str | None, format: Format) -> None:
    if format in (Format.JSON, Format.CSV):
        print_records(rows, format)
    else:
        _print_sections(rows[0], asked_digest, format)
    print_warning(rows.warning, format)


def _print_sections(detail: Row, asked_digest: str | None, format: Format) -> None:
    parts = sections(detail)
    if asked_digest not in (None, detail["run_digest"], detail["implementation_digest"]):
        notice = f"{asked_digest} is of an earlier version, which --manifest prints. Below is the current one."
        parts = {"Superseded digest": [("", notice)]} | parts
    if format is Format.MARKDOWN:
        print_rows(["section", "field", "value"], [(title, *line) for title in parts for line in parts[title]], format)
        return
    print_heading(result_title(detail))
    print_prose(spell_group(detail))
    width = max(len(label) for lines in parts.values() for label, _ in lines)
    for title, lines in parts.items():
        print()
        print_heading(title)
        for label, text in lines:
            print_prose(text, lead=f"  {label:<{width}}  " if label else "  ")


def print_sharers(rows: Rows) -> None:
    [row] = rows
    print_heading(f"{row['kind']} {row['digest']}")
    scope = [
        ", ".join(row[column]) if len(row[column]) <= _NAMES_SHOWN else f"{len(row[column])} {column}"
        for column in ("definitions", "gpus", "stack_versions")
    ]
    sharers = f"Shared by {counted(row['submission_count'], 'submission')}: {' · '.join(scope)}"
    print_prose(sharers if row["submission_count"] else "No current submission has it.")
    if row["submission_ids"]:
        print_prose(f"The fastest on record first: {first_few(list(map(str, row['submission_ids'])))}")
    if row["manifest"] is not None:
        print()
        print_manifest(row["manifest"])
