"""The commands that write files for other people and programs."""

from typing import Annotated

import typer

from pipeline.cli import options
from pipeline.cli.options import DataDirOption
from pipeline.export.formats import ExportFormat

OutOption = Annotated[
    str, typer.Option("--out", metavar="DIR", help="The folder. What this command last wrote there is replaced.")
]
IncludePrivateOption = Annotated[bool, typer.Option("--include-private", help="Include private submissions.")]


def report(
    context: typer.Context,
    out: OutOption,
    include_private: IncludePrivateOption = False,
    data_dir: DataDirOption = None,
) -> None:
    """Write a static site that opens from disk: standings, and a page for each definition, user and result."""
    from pipeline.report.site import write_report

    index = write_report(options.data_dir_of(context), options.folder_of(out, "--out"), include_private=include_private)
    print(f"Wrote the report. Open {index}")


def export(
    context: typer.Context,
    out: OutOption,
    format: Annotated[ExportFormat, typer.Option(help="A file per view, or the manifests.")] = ExportFormat.PARQUET,
    include_private: IncludePrivateOption = False,
    data_dir: DataDirOption = None,
) -> None:
    """Write the views as Parquet or CSV, or the manifests as JSON, with checksums."""
    from pipeline.export.bundle import write_export

    folder = options.folder_of(out, "--out")
    checksums = write_export(options.data_dir_of(context), folder, format, include_private=include_private)
    print(f"Wrote the export. Its files are listed in {checksums}")
