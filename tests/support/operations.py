"""What the tests of unattended operation share: a filled data directory, a movable clock, faults and comparisons."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from unittest import mock

import pytest

from pipeline.demo.endpoints import Endpoints
from pipeline.demo.server import Reply, StandIn
from pipeline.release.fingerprint import fingerprint
from tests.support.cli import CHECKOUT, READ_COLUMNS, Cli
from tests.support.prebuilt import once

WAIT_SECONDS = 60  # Only a failing test waits this long.
UNAVAILABLE = Reply.of({"detail": "Service Unavailable"}, 503)

# Runs a command, and sends itself a signal just before the nth audited event of a kind on a matching path.
_SIGNALLED = """
import os, re, sys
number, kind, pattern, left = int(sys.argv[1]), sys.argv[2], sys.argv[3], int(sys.argv[4])
def watch(event, arguments):
    global left
    if event == kind and re.search(pattern, " ".join(map(str, arguments))):
        left -= 1
        if left == 0:
            os.kill(os.getpid(), number)
from pipeline.cli.app import main
sys.addaudithook(watch)
main(sys.argv[5:])
"""


def fill(cli, stand_in):
    """Give `cli` the result of an undisturbed first ingest, which is made once for each state of `upstream`."""

    def ingest(folder):
        with StandIn(stand_in.upstream).serving() as url:
            Cli(folder / "data", {"PIPELINE_BASE_URL": url})("ingest")
        assert (folder / "data/warehouse.duckdb").exists(), "call `fill` outside `unpublished`"
        return folder / "data"

    name = f"ingest-{hashlib.sha256(repr(stand_in.upstream).encode()).hexdigest()}"
    shutil.copytree(once(cli.data_dir.parents[1], name, ingest), cli.data_dir, symlinks=True)
    stand_in.requests.clear()


def start_from(cli, prebuilt):
    """Give `cli` a copy of a shared data directory, which it may change."""
    shutil.copytree(prebuilt.data_dir, cli.data_dir, symlinks=True)


def copy_of(cli, name, symlinks=True):
    copy = cli.sibling(name)
    shutil.copytree(cli.data_dir, copy.data_dir, symlinks=symlinks)
    return copy


def keep_only_archive(cli):
    """As on a runner that starts empty."""
    for path in cli.data_dir.iterdir():
        if path.name != "archive":
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def lay_caches(source, cli):
    """Put all but the archive of one data directory into another."""
    keep_only_archive(cli)
    shutil.copytree(source, cli.data_dir, symlinks=True, dirs_exist_ok=True, ignore=shutil.ignore_patterns("archive"))


def lay_archive(source, cli):
    """Put the archive of one data directory in the place of another's, as a pull or a restore does."""
    shutil.rmtree(cli.data_dir / "archive", ignore_errors=True)
    shutil.copytree(source / "archive", cli.data_dir / "archive")


def first_file(cli, log):
    """Of the log `reads`, `jobs` or `feed`. In most tests it has no other."""
    return min((cli.data_dir / "archive" / log).glob("*/*"))


def packs_of(cli):
    return sorted((cli.data_dir / "archive/packs").rglob("*.zst"))


@contextmanager
def later(**duration):
    """Move the clock of this process."""

    class Later(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + timedelta(**duration)

    with mock.patch("schemas.clock.datetime", Later):
        yield


@contextmanager
def version(facts="", models=""):
    """Commands in this process pass for a version whose facts code, or whose models, are others than these."""
    our_facts, our_models = fingerprint().split("-")
    try:
        with mock.patch("pipeline.release.fingerprint.fingerprint_of") as fingerprint_of:
            fingerprint_of.return_value = f"{facts or our_facts}-{models or our_models}"
            fingerprint.cache_clear()
            yield
    finally:
        fingerprint.cache_clear()


@contextmanager
def read_only(cli):
    """Take away the right to write to the data directory; gives a function that runs a command without it."""
    command = [sys.executable, "-m", "pipeline"]
    if os.geteuid() == 0:  # Root ignores permissions unless it gives up that right.
        command[:0] = [shutil.which("setpriv") or pytest.skip("root needs setpriv"), "--bounding-set=-dac_override"]
    subprocess.run(["chmod", "-R", "a-w", cli.data_dir], check=True)
    try:
        yield lambda *more: subprocess.run([*command, *more], env=cli.environment(), capture_output=True, text=True)
    finally:
        subprocess.run(["chmod", "-R", "u+w", cli.data_dir], check=True)


def signalled(cli, number, moment, *arguments, command="ingest"):
    script = [sys.executable, "-c", _SIGNALLED, *map(str, (int(number), *moment)), command, *arguments]
    return subprocess.run(script, env=cli.environment(), capture_output=True, text=True)


def back_up(cli, backup):
    if not shutil.which("rsync"):
        pytest.skip("the backup recipe needs rsync")
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    script = [CHECKOUT / "deploy/backup.sh", cli.data_dir, backup.data_dir]
    return subprocess.run(script, env=cli.environment() | path, capture_output=True, text=True)


def flip(path, position):
    content = bytearray(path.read_bytes())
    content[position] ^= 1
    path.write_bytes(content)


def private_copy_of(cli):
    return cli.data_dir / "private" / release_of(cli).name


def tick(cli, stand_in, *arguments, expect=0):
    """Run an ingest, and return its requests."""
    stand_in.requests.clear()
    cli("ingest", *arguments, expect=expect)
    return list(stand_in.requests)


def listed(requests):
    """The kernels whose listings were asked for."""
    return {int(request.query["kernel_id"]) for request in requests if request.path == "/submissions"}


def fully_read(requests):
    return {int(request.path.removeprefix("/kernels/")) for request in requests if request.path.startswith("/kernels/")}


def edited(reply, **changes):
    return Reply.of({"data": json.loads(reply.body)["data"] | changes})


class Gate:
    """An `intercept` that holds back the chosen requests until it is opened."""

    def __init__(self, holds):
        self._holds = holds
        self._reached, self._opened = threading.Event(), threading.Event()

    def __call__(self, request):
        if self._holds(request):
            self._reached.set()
            self._opened.wait(WAIT_SECONDS)

    def wait(self):
        assert self._reached.wait(WAIT_SECONDS)

    def open(self):
        self._opened.set()


def status_of(cli):
    return {row["item"]: row["value"] for row in cli("status", "--format", "json").rows}


def release_of(cli):
    return (cli.data_dir / "warehouse.duckdb").resolve()


def data_of(cli, *names):
    """The views, less all that tells when they were read. The daily ones run on to the day of the last read."""
    views = cli.views(*names, without=READ_COLUMNS)
    for name in views.keys() & {"standings_history", "daily_progress"}:
        last_day = cli.value("select max(submitted_at)::date from submission_history")
        views[name] = [row for row in views[name] if row[0] <= last_day]
    return views


def public_ids(upstream):
    return sorted(row["id"] for row in upstream.all_rows() if row["submission_mode"] == "release")


def stored_ids(cli):
    return [submission_id for (submission_id,) in cli.query("select submission_id from submissions order by 1")]


def assert_boards_equal(cli, board_of, kernel_ids, collections, gpus=("B200",), stacks=("v1.0", "v1.1")):
    """`board_of(path, stack)` gives the `data` of one of the server's own boards; `collections` are names by id."""
    groups = [(gpu, stack) for gpu in gpus for stack in stacks]

    def entrants(scope, key, gpu, stack):
        return [row for row in board_of(f"/leaderboard/{scope}/{key}/{gpu}", stack)["rankings"] if row["rank"]]

    fields = ("rank", "rank", "user_id", "username", "sol_score", "latency_ms")
    theirs = [
        (key, *group, *map(row.get, fields))
        for key in kernel_ids
        for group in groups
        for row in entrants("kernel", key, *group)
    ]
    ours = cli.query(
        """select definition_id, gpu, stack_version, rank, published_rank, user_id, username, published_sol_score,
        latency_ms from leaderboard inner join definitions using (definition) order by all"""
    )
    assert theirs and ours == sorted(theirs)

    fields = ("rank", "rank", "user_id", "solved_count", "sol_score")
    theirs = [
        (name, *group, *map(row.get, fields))
        for key, name in collections.items()
        for group in groups
        for row in entrants("collection", key, *group)
    ]
    ours = cli.query(
        """select collection, gpu, stack_version, rank, published_rank, user_id, solved_count,
        if(abs(sol_score - published_sol_score) <= 1e-6, published_sol_score, sol_score)
        from standings where collection <> 'all' order by all"""
    )
    assert theirs and ours == sorted(theirs)


def assert_mirrors(cli, upstream, **groups):
    """The ranks are those of the stand-in's own boards."""

    def board_of(path, stack):
        return Endpoints(upstream, {"evaluation_stack_version": stack}, None).get(path)

    collections = {row["id"]: row["name"] for row in board_of("/collections", "")["collections"]}
    assert_boards_equal(cli, board_of, upstream.kernels, collections, **groups)
