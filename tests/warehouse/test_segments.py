"""A log in many files, plain or compressed, behaves as one."""

import json
import shutil
import subprocess
from datetime import datetime
from random import Random

import pytest

from schemas.logs import LogRecord
from tests.support.operations import flip
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import DamagedArchiveError, LineLog
from warehouse.archive.packs import Archive


def log_record(number):
    return LogRecord(job_id=f"job {number}", logged_at=datetime(2026, 1, 1))


def files_of(log):
    return {path: path.read_bytes() for path in sorted(log.path.glob("*/*"))}


def mend(log):
    log.rewrite((offset, line) for offset, line in log.salvage() if isinstance(line, LogRecord))


@pytest.fixture(params=["reads", "feed"])
def log(request, tmp_path, monkeypatch):
    """Each of its files takes three lines."""
    monkeypatch.setattr("warehouse.archive.segments.SEGMENT_BYTES", 200)
    return LineLog(tmp_path / request.param, LogRecord)


@pytest.fixture
def lines(log):
    return {log.append(log_record(number)): log_record(number) for number in range(8)}


def test_lines_have_the_offsets_that_one_file_would_give_them(log, lines, tmp_path):
    (tmp_path / "single.jsonl").touch()
    single, offsets = LineLog(tmp_path / "single.jsonl", LogRecord), list(lines)
    assert [single.append(line) for line in lines.values()] == offsets
    assert [int(path.name[:13]) for path in files_of(log)] == offsets[::3]
    assert dict(log.read()) == {offset: log.at(offset) for offset in lines} == lines
    assert [[start for start, _ in log.read(offset)] for offset in offsets] == [offsets[n:] for n in range(8)]
    assert [log.end_of(offset) for offset in offsets] == [*offsets[1:], single.size()]
    assert (log.size(), log.last()) == (single.size(), log_record(7))


def test_appending_changes_only_the_end_of_the_last_file(log, lines):
    before = files_of(log)
    for number in range(5):
        log.append(log_record(number))
    after, (*finished, last) = files_of(log), before
    assert [after[path] for path in finished] == [before[path] for path in finished]
    assert after[last].startswith(before[last]) and len(after) == 5


@pytest.mark.skipif(not (shutil.which("zstd") and shutil.which("jq")), reason="needs zstd and jq")
def test_zstd_and_jq_read_it(log, lines):
    text = subprocess.check_output("zstd -dcf */* | jq -c .line", shell=True, cwd=log.path)
    assert [LogRecord(**json.loads(line)) for line in text.splitlines()] == list(lines.values())


@pytest.mark.parametrize("count", [0, 2, 3], ids=["first line", "last of a file", "first of a file"])
@pytest.mark.parametrize("rest", [b"", bytes(200)], ids=["crash", "power cut"])
def test_a_line_cut_off_anywhere_is_overwritten(log, count, rest):
    lines = {log.append(log_record(number)): log_record(number) for number in range(count)}
    before, offset = files_of(log), log.append(log_record("cut"))
    path, whole = [*files_of(log).items()][-1]
    for size in range(len(before.get(path, b"")), len(whole) - 1, 3):
        path.write_bytes(whole[:size] + rest)
        assert dict(log.read()) == lines
        assert log.append(log_record("next")) == offset
        assert dict(log.read()) == lines | {offset: log_record("next")}


def test_a_changed_byte_costs_at_most_its_own_line_and_no_other_file(log, lines):
    sound = files_of(log)
    _, path, _ = sound
    for position in range(len(sound[path])):
        flip(path, position)
        is_noticed = any(line is None for _, line in log.scan())
        mend(log)
        left = dict(log.read())
        assert len(left) >= 7 and (is_noticed or left == lines)
        assert [line for line in lines.values() if line in left.values()] == list(left.values())
        # Only a compressed line whose length is what was hit can move the others of its file.
        assert left.items() <= lines.items() or path.suffix == ".zst"
        assert files_of(log) | {path: sound[path]} == sound
        path.write_bytes(sound[path])


@pytest.mark.parametrize("missing", [0, 1], ids=["first", "middle"])
def test_a_missing_file_is_named_and_moves_no_other_line(log, lines, missing):
    sound = files_of(log)
    path = list(sound)[missing]
    path.unlink()
    with pytest.raises(DamagedArchiveError, match=f"{path.name}, byte 0"):
        list(log.read())
    mend(log)
    assert dict(log.read()) == {key: line for n, (key, line) in enumerate(lines.items()) if n // 3 != missing}
    assert files_of(log) | {path: sound[path]} == sound


@pytest.mark.parametrize("change", [-100, -20, -1, 1, 5, 60, 500])
def test_bytes_that_are_lost_or_put_in_move_no_line_of_another_file(log, lines, change):
    path, content = next(iter(files_of(log).items()))
    path.write_bytes(content[:40] + b"#" * change + content[40 - min(0, change) :])
    assert any(line is None for _, line in log.scan())
    mend(log)
    left = list(log.read())
    assert left[-5:] == list(lines.items())[-5:] and left[-6][1] == log_record(2)
    assert [log.at(offset) for offset, _ in left] == [line for _, line in left]


def test_a_long_job_goes_on_in_another_pack(tmp_path, monkeypatch):
    monkeypatch.setattr("warehouse.archive.packs.PACK_BYTES", 1500)
    archive, contents = Archive(DataDir(tmp_path), "20260102T030405Z-abcdef"), {}
    for number in range(4):
        content = Random(number).randbytes(1000)
        contents[archive.store(content)] = content
        archive.commit(log_record(number))
    archive.store(b"never logged")
    archive.rollback()
    assert sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*.zst")) == [
        "archive/packs/2026-01/02T03/20260102T030405Z-abcdef-2.zst",
        "archive/packs/2026-01/02T03/20260102T030405Z-abcdef.zst",
    ]
    assert {document: archive.open(document).read() for document in contents} == contents
