"""Writing into a folder again, and beside files that are not ours."""

import errno
import hashlib
from pathlib import Path

import pytest

from pipeline.demo.synthetic import generate
from pipeline.export.folder import replacing
from tests.support.cli import Cli
from tests.support.git import git
from tests.support.prebuilt import prebuilt
from tests.support.saved import save_snapshot
from tests.support.sharing import files_of
from warehouse.archive.layout import DataDir


@prebuilt
def small_warehouse(folder):
    cli = Cli(folder / "data")
    cli("load", save_snapshot(folder / "saved", generate(kernels=1, users=2, submissions=4)))
    return cli


@pytest.fixture
def share(small_warehouse):
    """Folders are handled alike whatever is shared, and sharing everything spares the build of a public copy."""
    return lambda *arguments, **options: small_warehouse(*arguments, "--include-private", **options)


def write(out, **files):
    with replacing(out, "report", DataDir(out.with_name("data"))) as draft:
        for name, text in files.items():
            (draft / name).write_text(text)


@pytest.mark.slow
def test_an_export_replaces_the_last_and_keeps_other_files(share, tmp_path):
    (tmp_path / "mine.csv").write_text("mine")
    share("report", "--out", tmp_path)
    for format in ("csv", "manifests", "parquet", "parquet"):
        share("export", "--out", tmp_path, "--format", format)
    assert [path.name for path in tmp_path.glob("*.csv")] == ["mine.csv"]
    assert not list(tmp_path.glob("*.jsonl")) and not (tmp_path / "schemas").exists()
    assert (tmp_path / "index.html").exists() and (tmp_path / "leaderboard.parquet").exists()


@pytest.mark.slow
def test_a_smaller_report_leaves_no_stale_page(demo_warehouse, share, tmp_path):
    demo_warehouse("report", "--out", tmp_path / "used", "--include-private")
    (tmp_path / "used/users/mine.html").write_text("mine")
    share("report", "--out", tmp_path / "used")
    share("report", "--out", tmp_path / "fresh")
    assert files_of(tmp_path / "used") == files_of(tmp_path / "fresh") | {"users/mine.html": b"mine"}


@pytest.mark.parametrize(
    ("command", "name"),
    [("report", "index.html"), ("report", "users"), ("export", "SHA256SUMS"), ("export", "cases.parquet")],
)
def test_a_file_in_the_way_is_refused_before_anything_is_written(share, tmp_path, command, name):
    (tmp_path / name).write_text("mine")
    [line] = share(command, "--out", tmp_path, expect=2).logs
    assert f"{tmp_path / name} is in the way" in line["event"]
    assert list(tmp_path.iterdir()) == [tmp_path / name] and (tmp_path / name).read_text() == "mine"


def test_a_file_that_was_edited_is_no_longer_ours(share, tmp_path):
    share("export", "--out", tmp_path, "--format", "csv")
    (tmp_path / "cases.csv").write_text("edited")
    share("export", "--out", tmp_path, "--format", "csv", expect=2)
    assert "kept" in share("export", "--out", tmp_path, "--format", "parquet").err
    assert (tmp_path / "cases.csv").read_text() == "edited"


def test_a_report_can_be_written_again_in_a_clone_with_autocrlf(tmp_path):
    out, clone = tmp_path / "out", tmp_path / "clone"
    write(out, page="old\n")
    for step in (["init"], ["add", "."], ["commit", "-m", "Share"], ["clone", ".", clone]):
        git(out, "-c", "core.autocrlf=true", *step)
    write(clone, page="new\n")
    assert (clone / "page").read_bytes() == b"new\n"


def test_a_linked_folder_is_not_written_through(share, tmp_path):
    for name in ("out", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "out/users").symlink_to(tmp_path / "elsewhere")
    share("report", "--out", tmp_path / "out", expect=2)
    assert files_of(tmp_path / "elsewhere") == {}


@pytest.mark.parametrize("place", [".", "archive", "archive/packs/new", "releases", "private", "scratch", "job.lock"])
def test_the_data_directory_is_refused(small_warehouse, share, place):
    before = set(small_warehouse.data_dir.rglob("*"))
    for command in ("report", "export"):
        result = share(command, "--out", small_warehouse.data_dir / place, expect=2)
        assert "belongs to the data directory" in result.err
    assert set(small_warehouse.data_dir.rglob("*")) == before


@pytest.mark.parametrize("command", ["report", "export"])
def test_clear_refusals(share, cli, tmp_path, command):
    (tmp_path / "file").touch()
    assert "is a file" in share(command, "--out", tmp_path / "file", expect=2).err
    assert "Not a directory" in share(command, "--out", tmp_path / "file/below", expect=1).err
    assert "`pipeline ingest` fills one" in cli(command, "--out", tmp_path / "out", expect=1).err
    assert not (tmp_path / "out").exists()
    with replacing(tmp_path / "out", command, DataDir(cli.data_dir)):
        assert "another command is writing" in share(command, "--out", tmp_path / "out", expect=75).err


def test_a_ledger_cannot_reach_outside_its_folder(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "mine").write_text("mine")
    digest = hashlib.sha256(b"mine").hexdigest()
    (tmp_path / "out/.pipeline-report").write_text(f"{digest}  ../mine\n{digest}  {tmp_path}/mine\n")
    write(tmp_path / "out", a="1")
    assert (tmp_path / "mine").read_text() == "mine"


def test_a_run_that_was_cut_short_is_cleaned_up_by_the_next(tmp_path, monkeypatch):
    out, replace = tmp_path / "out", Path.replace

    def fail_at_c(path, target):
        if path.name == "c":
            raise OSError(errno.ENOSPC, "No space left on device")
        return replace(path, target)

    write(out, a="1", c="1", d="1")
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Path, "replace", fail_at_c)
        write(out, a="2", b="2", c="2")
    write(out, a="3", c="3")
    assert {path.name: path.read_text() for path in out.glob("[a-z]")} == {"a": "3", "c": "3"}


@pytest.mark.parametrize("url", ["s3://bucket/tables", "GS://bucket", "dbfs:/tables", "file:///tables"])
def test_a_url_is_not_taken_for_a_folder(demo_warehouse, tmp_path, monkeypatch, url):
    monkeypatch.chdir(tmp_path)
    for command in (["export", "--out"], ["report", "--out"], ["load", "file.json", "--data-dir"]):
        [line] = demo_warehouse(*command, url, expect=2).logs
        assert f"{command[-1]} takes a local folder, not a URL" in line["event"]
    assert list(tmp_path.iterdir()) == []
