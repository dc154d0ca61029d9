"""Ways to avoid repeating slow work: setup jobs that run once for all tests, and a `verify` of the files alone."""

import hashlib
import shutil
from functools import wraps
from unittest import mock

from tests.support.prebuilt import once


def shared_step(step):
    """Run `step(cli, stand_in, ...)` once for each starting state. Later callers get a copy of what it left.

    The state is the data directory and `upstream`. Both are replaced, so look rows of `upstream` up again afterwards.
    """

    @wraps(step)
    def run_or_copy(cli, stand_in, *arguments):
        def run(folder):
            step(cli, stand_in, *arguments)
            return shutil.copytree(cli.data_dir, folder / "data", symlinks=True), stand_in.upstream

        # Job ids are random, so two directories have the same journal only if they have the same history.
        journal = [path.read_bytes() for path in sorted(cli.data_dir.glob("archive/jobs/*/*"))]
        state = hashlib.sha256(repr((journal, stand_in.upstream, arguments)).encode()).hexdigest()
        data_dir, upstream = once(cli.data_dir.parents[1], f"{step.__name__}-{state}", run)
        shutil.rmtree(cli.data_dir, ignore_errors=True)
        shutil.copytree(data_dir, cli.data_dir, symlinks=True)
        vars(stand_in.upstream).update(vars(upstream))

    return run_or_copy


@shared_step
def take_the_lead(cli, stand_in, user_id):
    """The user sets a record on kernel 1, and a tick reads it. A higher user id gets a better score."""
    stand_in.upstream.submit(1, user_id, sol_score=0.96 + user_id / 1000, speedup=user_id / 3)
    cli("ingest")


@shared_step
def note_the_first_submission(cli, _stand_in, text):
    cli("note", cli.value("select min(submission_id) from submissions"), text, "--kind", "issue")


def verify_files(cli, *arguments, expect=0):
    """Run `verify` on the archive, the release files and provenance, without its slow checks of the tables."""
    with mock.patch("pipeline.checks.verify._warehouse_findings", return_value=()):
        return cli("verify", *arguments, expect=expect)
