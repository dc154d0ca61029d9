import os
import shlex
import subprocess
import sys
import sysconfig

import pytest

from tests.support.cli import CHECKOUT
from tests.support.operations import fill, packs_of


def test_the_demo_keeps_apart_from_real_data_and_its_suggestions_work(cli, stand_in, monkeypatch):
    # The report's pages are slow to render. The test of the wheel renders them.
    monkeypatch.setattr("pipeline.report.site._files", lambda *_: [("index.html", "")])
    fill(cli, stand_in)
    real, requests = cli.views(), len(stand_in.requests)
    demo = cli.sibling("data-demo")

    printed = cli("demo").out

    assert "SYNTHETIC" in printed
    assert str(demo.data_dir / "report" / "index.html") in printed
    assert demo.value("select count(*) from leaderboard where rank = 1") == 24
    assert (cli.views(), len(stand_in.requests)) == (real, requests)
    suggestions = [shlex.split(line)[1:] for line in printed.splitlines() if "--data-dir" in line]
    assert len(suggestions) == 4
    assert all(cli(*suggestion).out for suggestion in suggestions)
    assert "synthetic" in demo("ingest", expect=2).err
    assert "No news" in cli("demo").out

    [pack, *_] = packs_of(demo)
    assert "synthetic data" in cli("load", pack, expect=1).err
    assert "nothing to load" in cli("load", demo.data_dir.parent, expect=1).err
    assert cli.views() == real


def test_the_demo_refuses_a_directory_that_it_did_not_make(cli):
    occupied = cli.sibling("data-demo").data_dir
    occupied.mkdir()
    (occupied / "thesis.tex").touch()
    assert "did not write" in cli("demo", expect=2).err
    assert [path.name for path in occupied.iterdir()] == ["thesis.tex"]


@pytest.mark.slow
def test_a_wheel_installed_outside_the_checkout_runs_the_demo(tmp_path):
    def run(*command, **options):
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    run(sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, CHECKOUT)
    [wheel] = tmp_path.glob("*.whl")
    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    python = tmp_path / "venv" / "bin" / "python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-index", "--no-deps", wheel)
    # The dependencies are borrowed. A folder on PYTHONPATH has no .pth files read, so the checkout stays out of sight.
    environment = {"PATH": os.environ["PATH"], "PYTHONPATH": sysconfig.get_path("purelib")}

    printed = run(python.with_name("pipeline"), "demo", env=environment)

    assert "synthetic-" in printed
    assert (tmp_path / "data-demo" / "report" / "index.html").is_file()
    assert str(tmp_path) in run(python, "-c", "import warehouse; print(warehouse.__file__)", env=environment)
