"""The workflow's own shell steps, on a fresh clone of a local repository. Of its actions, the cache is imitated."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.deploy.runner import Runner
from tests.support.git import git
from tests.support.operations import UNAVAILABLE, later
from tests.support.sharing import files_of
from tests.support.webhook import SECRET, listening

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("jq"), reason="the workflow needs jq")]

LAST_STEP = "Check that the data is fresh"


@pytest.fixture
def runner(tmp_path):
    return Runner(tmp_path)


@pytest.fixture
def run(runner, cli, stand_in):
    """One run of the workflow, which returns the steps that failed."""
    cli.env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return lambda **options: runner.run(cli.environment(), **options)


@pytest.fixture
def collected_yesterday(runner, cli, stand_in):
    """The repository has an archive, and the cache its warehouse."""
    top = cli.data_dir.with_name("top")
    with later(days=-1):
        cli("ingest", "--data-dir", top / "collector")
    runner.commit(lambda clone: shutil.copytree(top / "collector/archive", clone / "collector/archive"))
    runner.save_cache(top)


def test_a_lost_push_loses_no_event(runner, run, cli, upstream):
    def record_holders():
        return [event["user_id"] for event in webhook.events if event["kind"] == "record"]

    with listening(cli) as webhook:
        assert run(lose_push_of="Notify") == ["Notify"]  # The very first cursor is lost.
        upstream.submit(1, 31, speedup=500)
        assert (run(lose_push_of="Push the archive"), record_holders()) == (["Push the archive"], [])
        assert (run(), record_holders()) == ([], [31])
        assert (run(), record_holders()) == ([], [31])
    assert not (runner.temp / "site").exists()
    assert b"crc32" in runner.committed() and SECRET.encode() not in runner.committed()
    names = git(runner.origin, "ls-tree", "--name-only", "HEAD:collector").split()
    assert names == [".gitattributes", ".gitignore", "archive"]


def test_an_outage_fails_each_run_and_is_posted_once_as_is_its_end(runner, run, cli, stand_in, collected_yesterday):
    with listening(cli) as webhook:
        stand_in.intercept = lambda request: UNAVAILABLE
        for _ in range(2):
            assert run(PIPELINE_RETRIES="0") == [LAST_STEP]
            assert [message["is_stale"] for message in webhook.accepted] == [True]
        assert b'"outcome":"failed"' in runner.committed()
        stand_in.intercept = None
        for _ in range(2):
            assert run() == []
            assert [message["is_stale"] for message in webhook.accepted] == [True, False]


def test_a_missing_pack_fails_the_daily_run_until_a_manual_one_repairs_it(runner, run, collected_yesterday):
    runner.commit(lambda clone: next(clone.rglob("packs/*/*/*.zst")).unlink())
    assert run(PUBLISH_PAGES="true") == ["Verify"]
    assert not (runner.temp / "site").exists()

    shutil.rmtree(runner.cache)
    runner.context["github.event_name"] = "workflow_dispatch"
    assert "Verify" in run()
    assert b"lost.json" not in runner.committed()
    runner.context["inputs.repair"] = True
    assert run() == [] and "Verify" in runner.seconds
    assert b"lost.json" in runner.committed()


def test_only_the_first_run_of_a_day_verifies_and_writes_the_site(runner, run, upstream, collected_yesterday):
    assert run(PUBLISH_PAGES="true") == [] and "Verify" in runner.seconds
    site = files_of(runner.temp / "site")
    assert any(name.endswith(".duckdb") for name in site)
    assert any("https://synthetic.github.io/record/" in path.read_text() for path in runner.temp.glob("site/*.*"))

    upstream.submit(1, 31, speedup=500)
    assert run(PUBLISH_PAGES="true") == []
    assert not runner.seconds.keys() & {"Verify", "Write the site"}
    assert "answers are slow" not in "".join(runner.output.values())


@pytest.mark.parametrize("is_private", ["false", ""])
def test_a_repository_that_is_not_known_to_be_private_is_refused(runner, run, stand_in, is_private):
    runner.context["github.event.repository.private"] = is_private
    assert (run(), stand_in.requests) == (["Refuse a public repository"], [])
    assert len(runner.seconds) == 1
