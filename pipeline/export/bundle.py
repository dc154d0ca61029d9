"""A whole export: the files of one format, a word on where they come from, and their checksums."""

from pathlib import Path

from pipeline.export.folder import CHECKSUMS, replacing
from pipeline.export.formats import ExportFormat
from pipeline.export.manifests import write_manifests
from pipeline.export.privacy import Sharing, open_release, shareable, write_shareable
from pipeline.export.tables import write_csv, write_parquet
from schemas.version import __version__
from sources.known import LEADERBOARD
from warehouse.archive.layout import DataDir

_WRITERS = {ExportFormat.PARQUET: write_parquet, ExportFormat.CSV: write_csv, ExportFormat.MANIFESTS: write_manifests}


def write_export(data_dir: DataDir, out: Path, format: ExportFormat, sharing: Sharing) -> Path:
    """Returns the checksum file."""
    with open_release(data_dir) as release, replacing(out, "export", data_dir, with_checksums=True) as draft:
        if format is ExportFormat.DUCKDB:
            write_shareable(release, sharing, draft / "warehouse.duckdb")
        else:
            with shareable(release, sharing) as connection:
                _WRITERS[format](connection, draft)
        readme = _readme(format, sharing, is_synthetic=data_dir.demo_marker.exists())
        (draft / "README.txt").write_text(readme, encoding="ascii")
    return out / CHECKSUMS


def _readme(format: ExportFormat, sharing: Sharing, *, is_synthetic: bool) -> str:
    if sharing.include_private:
        privacy = "Private submissions are INCLUDED, and so are per-case timings, local notes and paths."
    else:
        notes = ", apart from the collector's notes" if sharing.include_notes else ""
        privacy = f"Private submissions are left out. It holds only what anybody could have read{notes}."
    lines = [
        f"Written by pipeline {__version__} with --format {format}. Check it with: sha256sum -c {CHECKSUMS}",
        "SYNTHETIC DATA: every name and result here is made up."
        if is_synthetic
        else f"The results are those of {LEADERBOARD.title} and its entrants. Read the site's terms before sharing.",
        privacy,
        "Times are UTC. Results on different GPUs or evaluation stacks are not comparable.",
    ]
    return "\n".join(lines) + "\n"
