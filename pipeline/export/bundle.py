"""A whole export: the files of one format, a word on where they come from, and their checksums."""

from pathlib import Path

from pipeline.export.folder import CHECKSUMS, replacing
from pipeline.export.formats import ExportFormat
from pipeline.export.manifests import write_manifests
from pipeline.export.privacy import open_shareable
from pipeline.export.tables import write_csv, write_parquet
from schemas.version import __version__
from sources.known import LEADERBOARD
from warehouse.archive.layout import DataDir

_WRITERS = {ExportFormat.PARQUET: write_parquet, ExportFormat.CSV: write_csv, ExportFormat.MANIFESTS: write_manifests}


def write_export(data_dir: DataDir, out: Path, format: ExportFormat, *, include_private: bool = False) -> Path:
    """Returns the checksum file."""
    with (
        open_shareable(data_dir, include_private=include_private) as connection,
        replacing(out, "export", data_dir, with_checksums=True) as draft,
    ):
        _WRITERS[format](connection, draft)
        readme = _readme(format, is_synthetic=data_dir.demo_marker.exists(), include_private=include_private)
        (draft / "README.txt").write_text(readme, encoding="ascii")
    return out / CHECKSUMS


def _readme(format: ExportFormat, *, is_synthetic: bool, include_private: bool) -> str:
    lines = [
        f"Written by pipeline {__version__} with --format {format}. Check it with: sha256sum -c {CHECKSUMS}",
        "SYNTHETIC DATA: every name and result here is made up."
        if is_synthetic
        else f"The results are those of {LEADERBOARD.title} and its entrants. Read the site's terms before sharing.",
        "Private submissions are INCLUDED." if include_private else "Private submissions are left out.",
        "Times are UTC. Results on different GPUs or evaluation stacks are not comparable.",
    ]
    return "\n".join(lines) + "\n"
