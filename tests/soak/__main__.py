"""Simulate ticks with ordinary events and faults, against a model, and print what happened."""

import argparse
import shutil
import sys
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest import mock

import typer.main

from tests.soak.run import Soak
from tests.support.cli import Cli
from warehouse.releases.settings import OFFLINE


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.soak", description=__doc__)
    parser.add_argument("--ticks", type=int, default=1100, help="at least this many (default: %(default)s)")
    parser.add_argument("--seed", type=int, default=1, help="(default: %(default)s)")
    parser.add_argument("--clean-ticks", type=int, default=18, help="between faults, on average (default: %(default)s)")
    parser.add_argument(
        "--limit", choices=["window", "cap"], nargs="+", default=["window", "cap"], help="a run for each"
    )
    parser.add_argument("--pace", type=int, default=1, help="times as many events between ticks (default: %(default)s)")
    options = parser.parse_args()
    with cheaper_ticks():
        for limit in options.limit:
            run(options, limit)


@contextmanager
def cheaper_ticks():
    """Leave out work that changes no answer: waits between retries, flushes, and building the command line anew.

    A flush matters only if the machine stops. DuckDB gets one thread, since a second only adds work at this size. The
    jobs that are killed run in processes of their own, with nothing left out.
    """
    with (
        mock.patch("tenacity.wait_exponential.__call__", lambda *_: 0),
        mock.patch("tenacity.wait_random_exponential.__call__", lambda *_: 0),
        mock.patch("os.fsync", lambda _: None),
        mock.patch.dict(OFFLINE, threads=1),
        mock.patch("typer.main.get_command", cache(typer.main.get_command)),
    ):
        yield


def run(options, limit):
    def show_progress():
        if soak.counts["ticks"] % 100 == 0:
            print(f"{soak.counts['ticks']:,} ticks", file=sys.stderr)

    scratch = tempfile.mkdtemp(prefix="pipeline-soak-")
    soak = Soak(Cli(Path(scratch) / "data"), options.seed, limit, options.pace)
    print(f"Seed {options.seed} under the {limit}, in {scratch}, which is kept if a check fails.", file=sys.stderr)
    soak.run(options.ticks, options.clean_ticks, show_progress)
    shutil.rmtree(scratch)
    print(f"Every check held for {soak.world.offset.days} simulated days.")
    print(f"{soak.faults.total()} faults of {len(soak.faults)} kinds")
    for name, count in [*soak.counts.items(), *soak.world.happened.items(), *sorted(soak.model.checked.items())]:
        print(f"{count:,} {name}")


if __name__ == "__main__":
    main()
