"""The commands that write files for other people and programs."""

import re
from typing import Annotated

import typer

from pipeline.cli import options
from pipeline.cli.options import DataDirOption
from pipeline.config.option_values import site_url_of
from pipeline.export.formats import ExportFormat
from schemas.errors import UsageError

OutOption = Annotated[
    str, typer.Option("--out", metavar="DIR", help="The folder. What this command last wrote there is replaced.")
]
IncludePrivateOption = Annotated[
    bool, typer.Option("--include-private", help="Include private submissions, per-case timings, notes and paths.")
]
IncludeNotesOption = Annotated[bool, typer.Option("--include-notes", help="Include your notes on public results.")]


def report(
    context: typer.Context,
    out: OutOption,
    site_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Where it will be served, for permalinks and the Atom file.")
    ] = None,
    include_private: IncludePrivateOption = False,
    include_notes: IncludeNotesOption = False,
    data_dir: DataDirOption = None,
) -> None:
    """Write a static site that opens from disk: standings, and a page for each definition, user and result."""
    from pipeline.export.privacy import Sharing
    from pipeline.report.site import write_report

    folder = options.folder_of(out, "--out")
    url = None if site_url is None else site_url_of(site_url, "--site-url")
    index = write_report(options.data_dir_of(context), folder, Sharing(include_private, include_notes), url)
    print(f"Wrote the report. Open {index}")


def export(
    context: typer.Context,
    out: OutOption,
    format: Annotated[
        ExportFormat, typer.Option(help="A file per view, one warehouse file, or the manifests.")
    ] = ExportFormat.PARQUET,
    snapshot: Annotated[
        str | None, typer.Option(metavar="ID", help="Build this past dataset again. The view ingest_runs lists them.")
    ] = None,
    include_private: IncludePrivateOption = False,
    include_notes: IncludeNotesOption = False,
    data_dir: DataDirOption = None,
) -> None:
    """Write the views as Parquet, CSV or one DuckDB file, or the manifests as JSON, with checksums."""
    from pipeline.export.bundle import write_export
    from pipeline.export.privacy import Sharing

    if snapshot is not None and not re.fullmatch("[0-9a-f]{16}", snapshot := snapshot.strip().lower()):
        raise UsageError("--snapshot takes the 16 hex digits that the views about and ingest_runs give")
    folder, sharing = options.folder_of(out, "--out"), Sharing(include_private, include_notes)
    checksums = write_export(options.data_dir_of(context), folder, format, sharing, snapshot)
    print(f"Wrote the export. Its files are listed in {checksums}")
