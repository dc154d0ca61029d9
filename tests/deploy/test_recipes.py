"""Each recipe passes its linter, where that is installed."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.cli import CHECKOUT

DEPLOY = CHECKOUT / "deploy"


def lint(program, *arguments):
    found = shutil.which(program, path=Path(sys.executable).parent) or shutil.which(program)
    done = subprocess.run([found or pytest.skip(f"there is no {program}"), *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stderr


@pytest.mark.parametrize(
    "command", ["actionlint collect.yml", "zizmor --offline collect.yml", "hadolint Dockerfile", "shellcheck backup.sh"]
)
def test_a_linter_finds_nothing(command):
    *words, name = command.split()
    lint(*words, DEPLOY / name)


def test_systemd_takes_the_units(tmp_path):
    for unit in DEPLOY.glob("pipeline.*"):
        text = unit.read_text().replace("/opt/pipeline/.venv/bin/pipeline", sys.executable)
        (tmp_path / unit.name).write_text(text.replace("#ExecStopPost", "ExecStopPost"))
    assert str(tmp_path) not in lint("systemd-analyze", "verify", *tmp_path.iterdir())  # A bad key is only a warning.
