"""Bring an archive to the current format. If a job is killed at any step, the next job finishes the upgrade.

Readers look for each file in its new place and then in its old place, so the archive stays readable throughout.
"""

import shutil
from contextlib import suppress
from pathlib import Path

from schemas.errors import PipelineError
from schemas.logs import Line
from warehouse.archive.format import FORMAT_VERSION, archive_format
from warehouse.archive.git_files import write_git_files
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import LineLog
from warehouse.archive.segments import write_segments
from warehouse.durable import make_folder, move, rewrite


def claim_archive(data_dir: DataDir) -> bool:
    """Create or upgrade the archive. Call under the job lock, before writing. Returns whether data files moved."""
    if archive_format(data_dir) < FORMAT_VERSION:  # Set the new number first, so older code refuses the archive.
        make_folder(data_dir.archive)
        rewrite(data_dir.format_file, b"%d\n" % FORMAT_VERSION)
    write_git_files(data_dir)
    singles = [single for log in data_dir.logs() if (single := log.with_suffix(".jsonl")).exists()]
    for single in singles:
        _split(single)
    packs = [pack for pack in sorted(data_dir.packs.glob("*.zst")) if not data_dir.pack(pack.name).exists()]
    for pack in packs:
        move(pack, data_dir.pack(pack.name))
    _take_in_state(data_dir)
    return bool(singles or packs)


def _take_in_state(data_dir: DataDir) -> None:
    _take_in(data_dir.root / data_dir.schedule.name, data_dir.schedule)
    old_webhooks = data_dir.root / data_dir.webhooks.name
    for cursor in sorted(old_webhooks.glob("[0-9a-f]" * 32)):
        cursor.with_suffix(".lock").unlink(missing_ok=True)
        _take_in(cursor, data_dir.webhooks / cursor.name)
    with suppress(OSError):  # The folder does not exist, or holds files that are not ours.
        old_webhooks.rmdir()


def _split(single: Path) -> None:
    """Split a single-file log into a folder of files, which appears whole or not at all.

    Every line keeps its bytes and its offset, even a damaged line.
    """
    folder, draft = single.with_suffix(""), single.with_suffix(".new")
    log = LineLog(single, Line)
    if not folder.exists():
        log.restore_newlines()
        shutil.rmtree(draft, ignore_errors=True)
        write_segments(draft, 0, (text for _, text in log.texts()))
        move(draft, folder)
    if not _begins_with(log, single):
        raise PipelineError(
            f"{single} has lines that are not in {folder}, which has taken its place. Move one of them out of the "
            "archive: the file if it is left from an old backup, the folder if the file is the newer"
        )
    single.unlink()


def _begins_with(log: LineLog[Line], single: Path) -> bool:
    """Whether the log starts with all the lines of the old single file, apart from a last line cut off by a crash."""
    texts = (text.rstrip(b"\r\n") for _, text in log.texts())
    with single.open("rb") as file:
        return all(old.rstrip(b"\r\n") == next(texts, None) for old in file if old.endswith(b"\n"))


def _take_in(old: Path, new: Path) -> None:
    """Move a file into the archive, unless the archive already has the file: then that copy is the newer.

    The file is copied rather than renamed, since the archive may be on another volume.
    """
    if old.exists():
        if not new.exists():
            make_folder(new.parent)
            rewrite(new, old.read_bytes())
        old.unlink()
