import hashlib
import io
import itertools
import shutil
from datetime import datetime
from random import Random

import pytest

from schemas.logs import LogRecord
from tests.support.operations import assert_mirrors, fill, release_of
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import DamagedArchiveError, LineLog
from warehouse.archive.packs import Archive

JOB = "20260101T000000Z-abcdef"


def log_record(job_id="job"):
    return LogRecord(job_id=job_id, logged_at=datetime(2026, 1, 1))


def reopened(root):
    archive = Archive(DataDir(root))
    archive.learn(stored for _, line in archive.log.read() for stored in line.stored)
    return archive


@pytest.fixture
def archive(tmp_path):
    return Archive(DataDir(tmp_path), JOB)


def test_each_document_is_stored_once_and_read_back(archive, tmp_path):
    contents = [b"", b"small", Random(0).randbytes(3 * 2**20)]
    documents = [archive.store(content) for content in contents]
    archive.commit(log_record())
    size = DataDir(tmp_path).pack(f"{JOB}.zst").stat().st_size
    assert documents == [archive.store_stream(io.BytesIO(content)) for content in contents]
    assert documents == [hashlib.sha256(content).hexdigest() for content in contents]
    assert DataDir(tmp_path).pack(f"{JOB}.zst").stat().st_size == size
    assert [reopened(tmp_path).open(document).read() for document in documents] == contents


def test_a_rollback_forgets_only_what_no_log_record_names(archive, tmp_path):
    kept = archive.store(b"kept")
    archive.commit(log_record())
    dropped = archive.store(b"dropped")
    archive.rollback()
    with pytest.raises(DamagedArchiveError, match="no pack holds it"):
        archive.open(dropped)
    archive.store(b"dropped")
    archive.commit(log_record())
    assert [reopened(tmp_path).open(document).read() for document in (kept, dropped)] == [b"kept", b"dropped"]


def test_no_changed_or_missing_byte_of_a_pack_changes_a_document_unnoticed(archive, tmp_path):
    content = b'{"data": "a reply, a reply, a reply"}'
    document, pack = archive.store(content), DataDir(tmp_path).pack(f"{JOB}.zst")
    archive.commit(log_record())
    whole, noticed = pack.read_bytes(), 0
    for index in range(len(whole)):
        for damaged in (whole[:index], whole[:index] + bytes([whole[index] ^ 1]) + whole[index + 1 :]):
            pack.write_bytes(damaged)
            try:
                assert archive.open(document).read() == content
            except DamagedArchiveError:
                noticed += 1
    assert noticed > len(whole)


def test_a_line_cut_off_anywhere_does_not_count_and_is_overwritten(tmp_path):
    log = LineLog(tmp_path / "log", LogRecord)
    log.append(log_record("first"))
    offset = log.append(log_record("cut"))
    whole = log.file_at(0).path.read_bytes()
    for size in range(offset, len(whole), 7):
        log.file_at(0).path.write_bytes(whole[:size])
        assert [line.job_id for _, line in log.read()] == ["first"]
        assert log.append(log_record("next")) == offset
        assert [line.job_id for _, line in log.read()] == ["first", "next"]


def test_any_changed_byte_of_a_line_is_noticed(tmp_path):
    log = LineLog(tmp_path / "log", LogRecord)
    log.append(log_record())
    whole = log.file_at(0).path.read_bytes()
    for index in range(len(whole) - 1):
        log.file_at(0).path.write_bytes(whole[:index] + bytes([whole[index] ^ 1]) + whole[index + 1 :])
        with pytest.raises(DamagedArchiveError, match="byte 0 is damaged"):
            list(log.read())


@pytest.mark.slow
def test_an_archive_restored_from_an_older_backup(cli, stand_in, upstream, tmp_path):
    fill(cli, stand_in)
    shutil.copytree(cli.data_dir / "archive", tmp_path / "backup")
    upstream.submit(1, 1, datetime(2026, 11, 1), speedup=9)
    cli("ingest")
    shutil.rmtree(cli.data_dir / "archive")
    shutil.copytree(tmp_path / "backup", cli.data_dir / "archive")
    assert "shorter than when the warehouse was built" in cli("ingest", expect=1).err
    longer = release_of(cli).read_bytes()
    assert "is kept as" in cli("rebuild").err
    cli("ingest")
    assert_mirrors(cli, upstream)
    cli("verify")
    assert [path.read_bytes() for path in cli.data_dir.glob("releases/kept-*")] == [longer]


def test_a_damaged_schedule_only_costs_a_full_read(cli, stand_in):
    fill(cli, stand_in)
    (cli.data_dir / "archive/schedule.json").write_bytes(b"\0\xff")
    assert cli("ingest").out.startswith("No news.")
    assert sum(request.path.startswith("/kernels/") for request in stand_in.requests) == 4


def test_any_changed_byte_costs_at_most_its_own_line_and_moves_no_other(tmp_path):
    log = LineLog(tmp_path / "log", LogRecord)
    lines = {log.append(log_record(name)): log_record(name) for name in ("first", "last")}
    whole = log.file_at(0).path.read_bytes()
    for index, byte in itertools.product(range(len(whole)), b"\0\n\r "):
        log.file_at(0).path.write_bytes(whole[:index] + bytes([byte]) + whole[index + 1 :])
        log.restore_newlines()
        log.rewrite((offset, line) for offset, line in log.salvage() if isinstance(line, LogRecord))
        hit = None if whole[index] in (byte, ord("\n")) else max(offset for offset in lines if offset <= index)
        assert dict(log.read()) == {offset: line for offset, line in lines.items() if offset != hit}
        assert log.size() == len(whole)


def test_a_line_whose_newline_is_damaged_is_not_overwritten(tmp_path):
    log = LineLog(tmp_path / "log", LogRecord)
    log.append(log_record("first"))
    log.file_at(0).path.write_bytes(log.file_at(0).path.read_bytes()[:-1] + b"\0")
    log.append(log_record("next"))
    assert [line.job_id for _, line in log.salvage()] == ["first", "next"]
