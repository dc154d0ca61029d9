"""The workflow's own shell steps, each run on a fresh clone of a local repository. Its actions are not run."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.support.cli import CHECKOUT
from tests.support.git import GIT_ENVIRONMENT, git
from tests.support.operations import UNAVAILABLE, later
from tests.support.sharing import files_of
from tests.support.webhook import SECRET, listening

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("jq"), reason="the workflow needs jq")]

WORKFLOW = yaml.safe_load((CHECKOUT / "deploy/collect.yml").read_text())
LAST_STEP = "Check that the data is fresh"


class Runner:
    """As much of GitHub's runner as the workflow uses."""

    def __init__(self, cli, folder):
        self.origin, self.temp, self._cli, self._clone = folder / "origin.git", folder / "temp", cli, folder / "clone"
        self.context = {"github.event.repository.private": "true", "github.event_name": "schedule"}
        git(folder, "init", "--bare", self.origin)

    def run(self, lose_push_of=None, **variables):
        """Returns the names of the steps that failed."""
        for folder in (self._clone, self.temp):
            shutil.rmtree(folder, ignore_errors=True)
        self.temp.mkdir()
        git(self.temp, "clone", "--depth=1", self.origin.as_uri(), self._clone)
        variables, failed = WORKFLOW["env"] | variables, []
        context = self.context | {f"env.{name}": value for name, value in variables.items()}
        context["secrets.PIPELINE_WEBHOOK_URL"] = self._cli.env.get("PIPELINE_WEBHOOK_URL", "")
        for step in WORKFLOW["jobs"]["collect"]["steps"]:
            is_due = holds(step["if"], context) if "if" in step else not failed
            if is_due and "run" in step and step["name"] != "Install":
                push_url = self.temp / "nowhere" if step["name"] == lose_push_of else self.origin
                git(self._clone, "remote", "set-url", "--push", "origin", push_url)
                failed += [] if self._succeeds(step, variables, context) else [step["name"]]
        return failed

    def _succeeds(self, step, variables, context):
        outputs = self.temp / "outputs"
        outputs.write_text("")
        environment = self._cli.environment() | GIT_ENVIRONMENT | variables
        environment.pop("PIPELINE_WEBHOOK_URL", None)
        environment |= {name: context[value.strip("${} ")] for name, value in step.get("env", {}).items()}
        environment |= {"RUNNER_TEMP": str(self.temp), "GITHUB_OUTPUT": str(outputs)}
        environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"
        command = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        code = subprocess.run(command, cwd=self._clone, env=environment).returncode
        context[f"steps.{step.get('id')}.outcome"] = "failure" if code else "success"
        for name, value in (line.split("=") for line in outputs.read_text().splitlines()):
            context[f"steps.{step['id']}.outputs.{name}"] = value
        return code == 0

    def committed(self):
        """Every byte that was ever pushed."""
        command = ["git", "-C", self.origin, "cat-file", "--batch-all-objects", "--batch"]
        return subprocess.check_output(command)


def holds(condition, context):
    text = condition.strip("${} ").replace("!cancelled()", "True").replace("&&", "and").replace("||", "or")
    return eval(re.sub(r"\b\w+(\.\w+)+", lambda name: repr(context.get(name[0])), text))


@pytest.fixture
def runner(cli, stand_in, tmp_path):
    return Runner(cli, tmp_path)


def test_a_lost_push_loses_no_event(runner, cli, upstream):
    def record_holders():
        return [event["user_id"] for event in webhook.events if event["kind"] == "record"]

    with listening(cli) as webhook:
        assert runner.run(lose_push_of="Notify") == ["Notify"]  # The very first cursor is lost.
        upstream.submit(1, 31, speedup=500)
        assert (runner.run(lose_push_of="Push the archive"), record_holders()) == (["Push the archive"], [])
        assert (runner.run(), record_holders()) == ([], [31])
        assert (runner.run(), record_holders()) == ([], [31])
    assert not (runner.temp / "site").exists()
    assert b"crc32" in runner.committed() and SECRET.encode() not in runner.committed()
    names = git(runner.origin, "ls-tree", "--name-only", "HEAD:collector").split()
    assert names == [".gitattributes", ".gitignore", "archive"]


def test_a_run_fails_once_the_data_is_stale(runner, cli, stand_in):
    with later(hours=-5):
        cli("ingest")
    top = cli.data_dir.with_name("top")
    shutil.copytree(cli.data_dir / "archive", top / "collector/archive")
    for step in (["init"], ["add", "."], ["commit", "--message", "Collect"], ["push", runner.origin, "HEAD"]):
        git(top, *step)
    stand_in.intercept = lambda request: UNAVAILABLE
    assert runner.run(PIPELINE_RETRIES="0") == [LAST_STEP]
    assert b'"outcome":"failed"' in runner.committed()


def test_the_site_is_written_when_it_is_turned_on(runner):
    assert runner.run(PUBLISH_PAGES="true") == []
    site = files_of(runner.temp / "site")
    assert "index.html" in site and any(name.endswith(".duckdb") for name in site)


def test_a_public_repository_is_refused(runner, stand_in):
    runner.context["github.event.repository.private"] = "false"
    assert (runner.run(), stand_in.requests) == (["Refuse a public repository"], [])
