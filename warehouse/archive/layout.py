"""Where everything lies in a data directory.

The archive has the raw replies, in compressed files called packs, and logs of reads, of jobs (the journal) and of news
(the feed). A release is a finished warehouse file built from the archive.
"""

import os
from pathlib import Path

CHECKSUMS = "SHA256SUMS"  # The file that lists the hashes of an export's files.
_DEMO_MARKER = "SYNTHETIC-DEMO-DATA"


class DataDir:
    """The paths of a data directory. `is_bare` is for an archive without its data directory, such as a backup."""

    def __init__(self, root: Path, *, is_bare: bool = False) -> None:
        self.root = root
        self.warehouse = root / "warehouse.duckdb"  # The symlink that analysts open. Swapping it publishes a release.
        self.releases = root / "releases"
        self.scratch = root / "scratch"
        self.lock = root / "job.lock"
        self.running_lock = root / "job.running"  # Locked while a job runs, so `status` can tell it from a killed job.
        self.demo_marker = root / _DEMO_MARKER
        # Exists from when a repair changes the archive until a release has been built from the repaired archive.
        self.repair_mark = root / "repair-unfinished"

        # Holds a copy of the current release for our own use, which no analyst can lock or change.
        self.private = root / "private"
        # Notes an offset up to which the read log adds nothing to the current release, so that jobs can skip that part.
        self.quiet_mark = self.private / "quiet-until"
        self.journal_size = self.private / "journal-size"  # The journal's size when the last job on this machine ended.
        # Holds the last release from before an upgrade, until the feed has announced any ranks the upgrade changed.
        self.announced = self.private / "announced"

        self.archive = root if is_bare else root / "archive"
        self.format_file = self.archive / "FORMAT"
        self.packs = self.archive / "packs"
        self.schedule = self.archive / "schedule.json"
        self.webhooks = self.archive / "webhooks"  # How far `notify` has got in the feed, for each URL and filter.
        self.damaged = self.archive / "damaged"  # A folder for each repair, with the files as the repair found them.

    @property
    def read_log(self) -> Path:
        return self._log("reads")

    @property
    def journal(self) -> Path:
        return self._log("jobs")

    @property
    def feed_log(self) -> Path:
        return self._log("feed")

    def logs(self) -> tuple[Path, Path, Path]:
        return self.read_log, self.journal, self.feed_log

    def is_export(self) -> bool:
        """Whether the folder was written by `export`, or holds just an export's DuckDB file. Neither has an archive."""
        if self.archive.exists() or self.private.exists():
            return False
        has_index = (self.root / CHECKSUMS).exists() and (self.root / "datapackage.json").exists()
        return has_index or (self.warehouse.is_file() and not self.warehouse.is_symlink())

    def private_copy(self) -> Path | None:
        """The private copy of the published release; the newest one if the symlink was lost or replaced."""
        if self.warehouse.is_symlink() and (copy := self.private / self.warehouse.readlink().name).is_file():
            return copy
        return max(self.private.glob("*.duckdb"), default=None)

    def pack(self, name: str) -> Path:
        """A pack lies in the folder of the month and hour that begin its name: 2026-12/29T14/20261229T14*.zst."""
        return self.packs / f"{name[:4]}-{name[4:6]}" / name[6:11] / name

    def find(self, path: Path) -> Path:
        """`path`, or if the file is not there, the place where versions 1 and 2 of the archive's format kept it."""
        if path.exists():
            return path
        old = self.packs / path.name if self.packs in path.parents else self.root / path.relative_to(self.archive)
        return old if old.exists() else path

    def _log(self, name: str) -> Path:
        """The path of a log: a folder, or in formats 1 and 2 a single file."""
        folder, single = self.archive / name, self.archive / f"{name}.jsonl"
        return single if single.exists() and not folder.exists() else folder


def is_in_demo(path: Path) -> bool:
    """Whether the path lies in the demo's data directory, once symlinks are followed."""
    return any((folder / _DEMO_MARKER).exists() for folder in Path(os.path.realpath(path)).parents)


def collector_at(folder: Path) -> DataDir | None:
    """The layout of `folder` if it is a data directory or a bare archive, and otherwise None."""
    for found in (DataDir(folder), DataDir(folder, is_bare=True)):
        if found.read_log.exists() and (found.format_file.is_file() or found.packs.is_dir()):
            return found
    return None
