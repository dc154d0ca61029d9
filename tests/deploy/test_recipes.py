"""Each recipe passes its linter, where that is installed, and keeps the promises that a linter cannot see."""

import configparser
import re
import shlex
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
        (tmp_path / unit.name).write_text(text)
    assert str(tmp_path) not in lint("systemd-analyze", "verify", *tmp_path.iterdir())  # A bad key is only a warning.


@pytest.fixture
def service():
    unit = configparser.ConfigParser(interpolation=None)
    unit.read(DEPLOY / "pipeline.service")
    return unit["Service"]


def test_the_services_files_are_closed_to_all_but_its_group(service):
    assert (service["Group"], service["StateDirectoryMode"], service["UMask"]) == ("pipeline", "0750", "0027")


@pytest.mark.parametrize(("url", "arguments"), [("", ""), ("http://127.0.0.1/hook", "notify --max-age 2h\n")])
def test_the_service_notifies_if_it_has_a_webhook_and_has_as_long_as_an_ingest(service, url, arguments):
    command = service["ExecStopPost"].replace("$$", "$").replace("/opt/pipeline/.venv/bin/pipeline", "/bin/echo")
    assert subprocess.check_output(shlex.split(command), env={"PIPELINE_WEBHOOK_URL": url}, text=True) == arguments
    assert service["TimeoutStopSec"] == service["TimeoutStartSec"]


def test_the_image_gives_its_user_both_places_for_a_volume():
    [words] = re.findall(r"install --directory --owner pipeline (.*)", (DEPLOY / "Dockerfile").read_text())
    assert {"/data", "/data/archive"} <= set(words.split())


def test_a_first_job_takes_the_empty_archive_of_the_image(cli, stand_in):
    (cli.data_dir / "archive").mkdir(parents=True)
    cli("ingest")
    cli("status", "--max-age", "1h")
