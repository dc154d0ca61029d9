"""Check that copying the archive over a backup would lose nothing."""

from collections.abc import Iterator
from pathlib import Path

from schemas.logs import Line
from warehouse.archive.format import archive_format
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import LineLog


def check_backup(data_dir: DataDir, backup: DataDir) -> Iterator[tuple[str, str]]:
    """The archive must have every sound line of the backup's logs. The check `documents` covers the packs.

    Only a repair may take lines away. It counts if the backup has yet to see it, and if the two have lines in common:
    otherwise it is the repair of some other archive.
    """
    archive_format(backup)
    faults, has_common_lines = [], False
    for ours, theirs in zip(data_dir.logs(), backup.logs(), strict=True):
        held = _lines_of(theirs)
        missing = held - _lines_of(ours)
        has_common_lines |= len(missing) < len(held)
        if missing:
            faults.append((str(theirs), f"the archive lacks {len(missing):,} of its {len(held):,} lines"))
    if not (has_common_lines and _repairs(data_dir) - _repairs(backup)):
        yield from faults


def _lines_of(log: Path) -> set[int]:
    return set(map(hash, LineLog(log, Line).bodies()))


def _repairs(data_dir: DataDir) -> set[str]:
    return {folder.name for folder in data_dir.damaged.glob("*") if folder.is_dir()}
