"""`repair` keeps every read that is sound, names the others, and leaves a directory that goes on working."""

import io
import json
import shutil
import signal
import subprocess
from datetime import datetime

import pytest
import zstandard

from tests.pipeline.jobs.shortcuts import note_the_first_submission, verify_files
from tests.support.fetching import assert_replays, fetch
from tests.support.operations import (
    assert_mirrors,
    copy_of,
    data_of,
    fill,
    first_file,
    flip,
    fully_read,
    packs_of,
    release_of,
    signalled,
    tick,
)
from tests.support.sharing import files_of
from warehouse.archive.layout import DataDir
from warehouse.archive.packs import Archive


@pytest.fixture(autouse=True)
def filled(cli, stand_in):
    fill(cli, stand_in)


@pytest.fixture
def log(cli):
    return first_file(cli, "reads")


@pytest.fixture
def pack(cli):
    [path] = packs_of(cli)
    return path


def log_records_of(cli):
    return dict(Archive(DataDir(cli.data_dir)).log.read())


def reads_of(records):
    return sorted((read.location, read.document) for record in records for read in record.reads)


def visit_to(cli, kernel_id):
    return next((offset, record) for offset, record in log_records_of(cli).items() if record.kernel_id == kernel_id)


def damage_listing(cli, pack, kernel_id=2):
    """Flips a byte in the first page of a kernel's listing; returns that read."""
    _, record = visit_to(cli, kernel_id)
    read = next(read for read in record.reads if read.is_listing)
    [stored] = [stored for stored in record.stored if stored.document == read.document]
    flip(pack, stored.position + stored.stored_bytes // 2)
    return read


def repaired(cli):
    """Repairs, and gives the rows of what was lost."""
    assert "pipeline repair" in verify_files(cli, expect=1).err
    rows = cli("repair", "--format", "json").rows
    cli("verify")
    return rows


def lost_reads(rows):
    return sorted((row["location"], row["document"]) for row in rows if row["kind"] == "read")


def set_aside(cli, original):
    [path] = cli.data_dir.glob(f"archive/damaged/*/{original.relative_to(cli.data_dir / 'archive')}")
    return path.read_bytes()


def test_a_sound_archive_is_not_touched(cli, log):
    log.write_bytes(log.read_bytes() + b'{"crc32":"cut off by a cra')
    before = files_of(cli.data_dir)
    assert cli("repair").out == "The archive is sound, and nothing was changed.\n"
    assert cli("repair", "--format", "json").rows == []
    assert files_of(cli.data_dir) == before


def test_without_an_archive_nothing_is_made(cli):
    other = cli.sibling("none")
    assert "there is no warehouse" in other("repair", expect=1).err and not other.data_dir.exists()


def test_a_flipped_byte_in_a_pack_costs_one_read(cli, stand_in, upstream, log, pack):
    note_the_first_submission(cli, stand_in, "slow on my B200")
    data, before, release = data_of(cli, "submissions", "notes"), log_records_of(cli), release_of(cli).read_bytes()
    read = damage_listing(cli, pack)
    damaged = pack.read_bytes(), log.read_bytes()
    for command in ("verify", "rebuild"):
        assert "pipeline repair" in cli(command, expect=1).err

    [row] = repaired(cli)
    assert (row["kind"], row["location"], row["document"]) == ("read", read.location, read.document)
    assert datetime.fromisoformat(row["read_at"]).replace(tzinfo=None) == read.read_at
    assert (set_aside(cli, pack), set_aside(cli, log)) == damaged
    assert [loss["location"] for loss in json.loads(set_aside(cli, cli.data_dir / "archive/lost.json"))] == [
        read.location
    ]
    assert [path.read_bytes() for path in cli.data_dir.glob("releases/kept-*")] == [release]
    after = log_records_of(cli)
    assert [offset for offset, record in after.items() if not record.has_lost_reads] == list(before)
    assert sorted(reads_of(after.values()) + lost_reads([row])) == reads_of(before.values())
    unpacked = zstandard.ZstdDecompressor().stream_reader(io.BytesIO(pack.read_bytes()), read_across_frames=True)
    assert len(unpacked.read()) == sum(stored.size_bytes for record in after.values() for stored in record.stored)

    assert 2 in fully_read(tick(cli, stand_in))
    assert_mirrors(cli, upstream)
    assert data_of(cli, "submissions", "notes") == data
    cli("verify")
    assert "nothing was changed" in cli("repair").out


@pytest.mark.slow
def test_the_rows_of_a_lost_page_are_not_taken_for_withdrawn(cli, upstream):
    for minute in range(60):
        upstream.submit(2, 1, datetime(2026, 11, 21, 0, minute))
    fetch(cli, "ingest", "--full")
    upstream.submit(2, 1, datetime(2026, 11, 22))
    cli("ingest", "--full")
    *_, record = (record for record in log_records_of(cli).values() if record.kernel_id == 2)
    newest, _older, *_ = (read.document for read in record.reads if read.is_listing)
    [stored] = [stored for stored in record.stored if stored.document == newest]
    count = cli.value("select count(*) from submissions")
    flip(DataDir(cli.data_dir).pack(stored.pack), stored.position)
    assert [row["document"] for row in repaired(cli)] == [newest]
    assert cli.query("select count(*), count_if(is_withdrawn) from submissions") == [(count - 1, 0)]


@pytest.mark.slow
@pytest.mark.parametrize("kept", [None, 0, 0.5], ids=["missing", "empty", "truncated"])
def test_a_missing_or_truncated_pack(cli, upstream, pack, kept):
    records, size = log_records_of(cli).values(), int(pack.stat().st_size * (kept or 0))
    pack.unlink() if kept is None else pack.write_bytes(pack.read_bytes()[:size])
    gone = {
        stored.document
        for record in records
        for stored in record.stored
        if stored.position + stored.stored_bytes > size
    }
    assert lost_reads(repaired(cli)) == [read for read in reads_of(records) if read[1] in gone]
    cli("ingest")
    assert_mirrors(cli, upstream)
    verify_files(cli)


@pytest.mark.slow
def test_documents_that_were_only_moved_are_found(cli, pack):
    before = cli.views()
    pack.write_bytes(b"stray" + pack.read_bytes())
    assert repaired(cli) == [] and cli.views() == before


@pytest.mark.slow
@pytest.mark.parametrize("byte", [b"#", b"\n"])
def test_a_lost_line_leaves_its_documents_to_the_lines_that_use_them(cli, upstream, log, byte):
    fetch(cli, "ingest", "--full")
    before, (offset, record), data = log_records_of(cli), visit_to(cli, 2), data_of(cli, "submissions")
    content = log.read_bytes()
    position = content.index(b'"location":"', offset) + 15
    log.write_bytes(content[:position] + byte + content[position + 1 :])
    assert "pipeline repair" in cli("rebuild", expect=1).err

    rows = repaired(cli)
    assert set(lost_reads(rows)) == set(reads_of([record]))
    assert [row["location"] for row in rows if row["kind"] != "read"] == [f"{log}, byte {offset}"]
    del before[offset]
    assert {offset: record for offset, record in log_records_of(cli).items() if record.reads} == before
    assert data_of(cli, "submissions") == data  # From the second visit, which stored nothing.
    assert_mirrors(cli, upstream)


@pytest.mark.slow
def test_without_a_release_the_damaged_line_itself_names_its_reads(cli, log):
    offset, record = visit_to(cli, 2)
    shutil.rmtree(cli.data_dir / "private")
    flip(log, offset + 12)
    assert lost_reads(repaired(cli)) == reads_of([record])


@pytest.mark.slow
@pytest.mark.parametrize("which", ["first", "last"])
def test_a_damaged_newline_loses_nothing(cli, stand_in, log, which):
    whole, before = log.read_bytes(), cli.views()
    flip(log, whole.index(b"\n") if which == "first" else len(whole) - 1)
    assert "pipeline repair" in cli("rebuild", expect=1).err
    assert repaired(cli) == []
    assert (log.read_bytes(), cli.views()) == (whole, before)
    assert not fully_read(tick(cli, stand_in))


@pytest.mark.slow
@pytest.mark.parametrize("damage", ["flipped", "cut off"])
def test_a_lost_note_is_given_back_in_words(cli, stand_in, log, damage):
    submission_id = cli.value("select min(submission_id) from submissions")
    note_the_first_submission(cli, stand_in, "slow on my B200")
    flip(log, log.stat().st_size - 9) if damage == "flipped" else log.write_bytes(log.read_bytes()[:-9])
    notes = [(row["location"], row["detail"]) for row in repaired(cli) if row["kind"] == "note"]
    assert notes == [(f"submission {submission_id}", "issue: slow on my B200")]
    assert cli.value("select count(*) from notes") == 0
    assert b"slow on my" in set_aside(cli, log)


@pytest.mark.slow
@pytest.mark.parametrize("kept", [None, 0.5], ids=["missing", "truncated"])
def test_a_missing_or_truncated_log(cli, upstream, log, kept):
    log.unlink() if kept is None else log.write_bytes(log.read_bytes()[: int(log.stat().st_size * kept)])
    reads, left = cli.query("select location, document from facts.reads"), reads_of(log_records_of(cli).values())
    assert "pipeline repair" in cli("ingest", expect=1).err
    assert "but the warehouse was built from" in cli("verify", "--format", "json", expect=1).out
    assert lost_reads(repaired(cli)) == sorted(set(reads) - set(left))
    cli("ingest")
    assert_mirrors(cli, upstream)
    cli("verify")


@pytest.mark.slow
def test_a_damaged_journal_costs_no_read(cli, stand_in, log):
    journal, before, whole = first_file(cli, "jobs"), cli.views(), log.read_bytes()
    flip(journal, 50)
    damaged = journal.read_bytes()
    assert [(row["kind"], row["location"]) for row in repaired(cli)] == [("journal line", f"{journal}, byte 0")]
    assert (set_aside(cli, journal), log.read_bytes(), cli.views()) == (damaged, whole, before)
    assert cli.query("select command, outcome from ingest_runs order by started_at") == [
        ("ingest", "ok"),
        ("repair", "ok"),
    ]
    assert not fully_read(tick(cli, stand_in))


@pytest.mark.slow
def test_a_damaged_warehouse_beside_a_sound_archive_is_rebuilt(cli):
    before = cli.views()
    flip(cli.data_dir / "private" / release_of(cli).name, 20_000)
    assert cli("repair").out.startswith("The archive is sound.\nPublished")
    cli("verify")
    assert cli.views() == before


def test_a_repair_can_be_undone_when_a_pack_turns_up(cli, pack, log):
    views = ("submissions", "submission_history", "case_history", "manifests", "provenance")
    before = data_of(cli, *views)
    content = pack.read_bytes()
    pack.unlink()
    assert "Lost: " in cli("repair").out
    pack.write_bytes(content)
    log.write_bytes(set_aside(cli, log))
    cli("rebuild")
    assert data_of(cli, *views) == before
    assert cli.query("select distinct incomplete_reason from coverage") == [("lost_reads",)]  # As after any restore.


@pytest.mark.slow
@pytest.mark.parametrize(
    "moment", [r"repair-unfinished", r"archive/reads/.*\.new", r"warehouse\.link"], ids=["early", "midway", "late"]
)
def test_a_killed_repair_is_finished_by_the_next(cli, upstream, pack, moment):
    read, before = damage_listing(cli, pack), data_of(cli)
    assert signalled(cli, signal.SIGKILL, ("os.rename", moment, 1), command="repair").returncode == -signal.SIGKILL
    assert data_of(cli) == before

    if "warehouse" in moment:  # The archive is mended, so the cron job can finish too.
        unattended = copy_of(cli, "unattended")
        unattended("ingest")
        unattended("verify")
        assert_mirrors(unattended, upstream)
    assert lost_reads(repaired(cli)) == [(read.location, read.document)]
    cli("ingest")
    verify_files(cli)
    assert_mirrors(cli, upstream)


@pytest.mark.slow
def test_an_older_backup_mends_a_pack_and_the_log_without_loss(cli, upstream, log, pack, tmp_path):
    backup = shutil.copytree(cli.data_dir / "archive", tmp_path / "backup")
    upstream.submit(1, 1, speedup=9)
    cli("ingest")
    flip(pack, 60)
    flip(log, 60)
    shutil.copyfile(backup / pack.relative_to(cli.data_dir / "archive"), pack)
    subprocess.run(
        ["dd", f"if={backup / log.relative_to(cli.data_dir / 'archive')}", f"of={log}", "conv=notrunc"], check=True
    )
    cli("verify")
    assert_replays(cli)
