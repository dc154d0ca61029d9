"""Where everything lies in a data directory."""

from dataclasses import dataclass
from pathlib import Path

CHECKSUMS = "SHA256SUMS"  # The file that lists the hashes of an export's files.


@dataclass(frozen=True)
class DataDir:
    root: Path

    @property
    def warehouse(self) -> Path:
        """The symlink that analysts open. Swapping it is the one step that publishes."""
        return self.root / "warehouse.duckdb"

    @property
    def releases(self) -> Path:
        return self.root / "releases"

    @property
    def private(self) -> Path:
        """Holds a copy of the current release for our own use, which no analyst can lock or change."""
        return self.root / "private"

    @property
    def quiet_mark(self) -> Path:
        """Notes an offset up to which the read log has no news for the current release, so that part can be skipped."""
        return self.private / "quiet-until"

    @property
    def journal_size(self) -> Path:
        """Says how long the journal was when the last job on this machine ended."""
        return self.private / "journal-size"

    @property
    def announced(self) -> Path:
        """Holds the last release from before an upgrade, until the feed has announced any corrected ranks."""
        return self.private / "announced"

    @property
    def scratch(self) -> Path:
        return self.root / "scratch"

    @property
    def archive(self) -> Path:
        return self.root / "archive"

    @property
    def packs(self) -> Path:
        return self.archive / "packs"

    @property
    def read_log(self) -> Path:
        return self._log("reads")

    @property
    def journal(self) -> Path:
        return self._log("jobs")

    @property
    def feed_log(self) -> Path:
        return self._log("feed")

    @property
    def damaged(self) -> Path:
        """Holds a folder for each repair, with the files as it found them."""
        return self.archive / "damaged"

    @property
    def repair_mark(self) -> Path:
        """Exists from when a repair changes the archive until a release has been built from the repaired archive."""
        return self.root / "repair-unfinished"

    @property
    def format_file(self) -> Path:
        return self.archive / "FORMAT"

    @property
    def schedule(self) -> Path:
        return self.archive / "schedule.json"

    @property
    def webhooks(self) -> Path:
        """Holds how far `notify` has got in the feed, for each URL and filter."""
        return self.archive / "webhooks"

    @property
    def lock(self) -> Path:
        return self.root / "job.lock"

    @property
    def beacon(self) -> Path:
        """Locked while a job runs, so that `status` can tell a running job from a killed one."""
        return self.root / "job.running"

    @property
    def demo_marker(self) -> Path:
        return self.root / "SYNTHETIC-DEMO-DATA"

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
        """The real place of a pack, the schedule or a webhook's cursor: `path`, or where formats 1 and 2 kept it."""
        if path.exists():
            return path
        old = self.packs / path.name if self.packs in path.parents else self.root / path.relative_to(self.archive)
        return old if old.exists() else path

    def _log(self, name: str) -> Path:
        """The path of a log: a folder, or in formats 1 and 2 a single file."""
        folder, single = self.archive / name, self.archive / f"{name}.jsonl"
        return single if single.exists() and not folder.exists() else folder


@dataclass(frozen=True)
class _BareArchive(DataDir):
    """An archive without its data directory, such as a backup."""

    @property
    def archive(self) -> Path:
        return self.root


def collector_at(folder: Path) -> DataDir | None:
    """The layout of `folder` if it is a data directory or a bare archive, and otherwise None."""
    for found in (DataDir(folder), _BareArchive(folder)):
        if found.read_log.exists() and (found.format_file.is_file() or found.packs.is_dir()):
            return found
    return None
