"""Check that copying the archive over a backup would lose nothing."""

from collections.abc import Iterator
from pathlib import Path

from schemas.logs import Line
from warehouse.archive.format import archive_format
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import LineLog


def check_backup(data_dir: DataDir, backup: DataDir) -> Iterator[tuple[str, str]]:
    """Report the undamaged lines of the backup's logs that the archive lacks. Only the logs are compared.

    `pipeline repair` removes lines, so none are reported if the archive has had a repair that the backup has not. That
    exception needs the two to share at least one line: otherwise the backup is of a different archive.
    """
    archive_format(backup)
    faults, has_common_lines = [], False
    for ours, theirs in zip(data_dir.logs(), backup.logs(), strict=True):
        lines = _lines_of(theirs)
        missing = lines - _lines_of(ours)
        has_common_lines |= len(missing) < len(lines)
        if missing:
            faults.append((str(theirs), f"the archive lacks {len(missing):,} of its {len(lines):,} lines"))
    if not (has_common_lines and _repairs(data_dir) - _repairs(backup)):
        yield from faults


def _lines_of(log: Path) -> set[int]:
    return set(map(hash, LineLog(log, Line).bodies()))


def _repairs(data_dir: DataDir) -> set[str]:
    return {folder.name for folder in data_dir.damaged.glob("*") if folder.is_dir()}
