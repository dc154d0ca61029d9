"""Write a whole export: the data files in one format, a README, datapackage.json and the checksums."""

import shutil
from contextlib import ExitStack
from pathlib import Path

import duckdb
from duckdb import DuckDBPyConnection

from pipeline import log
from pipeline.export.data_package import About, write_data_package
from pipeline.export.folder import replacing
from pipeline.export.formats import ExportFormat
from pipeline.export.manifests import write_manifests
from pipeline.export.privacy import Sharing, as_of_today, open_release, shareable, write_shareable
from pipeline.export.tables import write_csv, write_parquet
from pipeline.release.fingerprint import fingerprint
from pipeline.release.snapshot import open_snapshot
from schemas.version import __version__
from sources.known import LEADERBOARD
from warehouse.archive.layout import CHECKSUMS, DataDir
from warehouse.releases.reader import open_copy
from warehouse.releases.settings import OFFLINE

_WRITERS = {ExportFormat.PARQUET: write_parquet, ExportFormat.CSV: write_csv, ExportFormat.MANIFESTS: write_manifests}
_SINCE_PRIVATE = "Some results of this snapshot have since been made private, and are left out."


def write_export(
    data_dir: DataDir, out: Path, format: ExportFormat, sharing: Sharing, snapshot: str | None = None
) -> Path:
    """Export the current warehouse, or the past state of it named `snapshot`. Returns the path of the checksum file."""
    with ExitStack() as stack:
        release = today = stack.enter_context(open_release(data_dir))
        if snapshot:
            release = stack.enter_context(open_snapshot(data_dir, snapshot))
            sharing = as_of_today(sharing, release, today)
        if sharing.since_private:
            log.warning(_SINCE_PRIVATE)
        draft = stack.enter_context(replacing(out, "export", data_dir, with_checksums=True))
        if format is ExportFormat.DUCKDB:
            write_shareable(release, sharing, DataDir(draft).warehouse)
            _record_origin(DataDir(draft), sharing, data_dir)
            connection = stack.enter_context(open_copy(DataDir(draft).warehouse))
        else:
            connection = stack.enter_context(shareable(release, sharing))
            _WRITERS[format](connection, draft)
        _describe(connection, draft, format, sharing, is_synthetic=data_dir.demo_marker.exists())
    return out / CHECKSUMS


def _record_origin(export: DataDir, sharing: Sharing, data_dir: DataDir) -> None:
    """Record which code built a DuckDB export, and whether it is demo data. Commands that read it need both."""
    if not sharing.include_private:  # A private export copies the warehouse, which already names the code.
        with duckdb.connect(export.warehouse, config=OFFLINE) as connection:
            connection.execute("insert into facts.progress (fingerprint) values (?)", [fingerprint()])
            connection.execute("update facts.about set version = ?", [__version__])
    if data_dir.demo_marker.exists():
        shutil.copyfile(data_dir.demo_marker, export.demo_marker)


def _describe(
    connection: DuckDBPyConnection, folder: Path, format: ExportFormat, sharing: Sharing, *, is_synthetic: bool
) -> None:
    about = About.of(connection)
    if is_synthetic:
        credit = "SYNTHETIC DATA: every name and result here is made up."
    else:
        credit = f"The results are those of {LEADERBOARD.title} and its entrants. Read the site's terms before sharing."
    if sharing.include_private:
        privacy = "Private submissions are INCLUDED, and so are per-case timings, local notes and paths."
    else:
        notes = ", apart from the collector's notes" if sharing.include_notes else ""
        privacy = f"Private submissions are left out. It holds only what anybody could have read{notes}."
    remarks = [
        privacy,
        *([_SINCE_PRIVATE] if sharing.since_private else []),
        "Times are UTC. Results on different GPUs or evaluation stacks are not comparable.",
    ]
    last_read = f", last read {about.last_read_at:%Y-%m-%d %H:%M:%S} UTC" if about.last_read_at else ""
    lines = [
        f"Snapshot {about.snapshot}{last_read}. datapackage.json describes every file and column.",
        f"Written by pipeline {about.version} with --format {format}. Check it with: sha256sum -c {CHECKSUMS}",
        credit,
        *remarks,
    ]
    (folder / "README.txt").write_text("\n".join(lines) + "\n", encoding="ascii")
    write_data_package(connection, folder, credit, " ".join(remarks))
