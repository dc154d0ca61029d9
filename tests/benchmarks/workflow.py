"""The seconds of the GitHub workflow's shell steps, and the minutes a month that follow from them.

The steps run as deploy/collect.yml has them, on a clone of a local repository, with a warm cache, a webhook and the
default rate. Each run installs into a new virtual environment without a package cache, so it needs a package index.
"""

import math
import os
import shutil
import subprocess
import sys
from datetime import timedelta
from statistics import median
from types import SimpleNamespace

from tests.benchmarks.measure import ingest, warm_up
from tests.benchmarks.scenarios import print_table, print_targets
from tests.benchmarks.server import ROOT, running, running_server
from tests.benchmarks.year import ROWS_A_DAY

_KERNELS, _DAYS_A_MONTH = 235, 31
# An ordinary hour: full reads come round every 23 hours, and rows arrive in threes on kernels that are then watched
# for six hours.
_NEW_ROWS, _DUE_KERNELS, _WATCHED_KERNELS = 9, 11, 18
_HOURLY, _DAILY_STEPS = "An hourly run, in all", ("Verify", "Write the site")
# Estimates of what cannot be measured away from GitHub: starting a job, its actions, and their transfers.
_ACTION_SECONDS, _TRANSFER_MB_A_SECOND, _PUBLISH_MINUTES = 10, 50, 1
_PROJECT = ("pyproject.toml", "constraints.txt", "README.md", ".gitignore")
_PACKAGES = ("pipeline", "schemas", "sources", "warehouse")


def workflow(options, scratch):
    """At --rows, and after --days of the history of `cold`. With --days 0, only the first."""
    top = scratch / "now"
    with running_server(options.rows) as server:
        listed = warm_up(server)
        hourly = _measure(f"{listed:,} rows from {server.name}", server, top, listed, options.rounds)
    print_targets([("The shell steps of an hourly run, seconds", hourly, 60)])
    if options.days:
        (top := scratch / "later").mkdir()
        with running("tests.benchmarks.simulated_year", options.days, top / "collector", _KERNELS) as server:
            _measure(f"After {options.days} synthetic days", server, top, options.days * ROWS_A_DAY, options.rounds)


def _measure(title, server, top, listed, rounds):
    """Prints the steps and the minutes, and returns the median seconds of an hourly run."""
    # Imported here, since they would raise the peak memory of the other scenarios' children.
    from tests.deploy.runner import Runner
    from tests.support.webhook import listening

    ingest(server, top / "collector", listed)
    runner, venv, clock, cpu, requests = Runner(top), top / "venv", [], [], []
    runner.commit(lambda clone: _fill(clone, top))
    runner.save_cache(top)
    env = {name: value for name, value in os.environ.items() if not name.startswith(("PIPELINE_", "SOL_EXECBENCH_"))}
    env |= {"PIPELINE_BASE_URL": server.url, "PATH": f"{venv / 'bin'}{os.pathsep}{env['PATH']}"}
    env |= {"PIP_NO_CACHE_DIR": "1", "UV_NO_CACHE": "1"}
    with listening(SimpleNamespace(env=env)):
        for is_daily in [False] * rounds + [True]:
            subprocess.run([sys.executable, "-m", "venv", "--clear", venv], check=True)
            runner.commit(_pass_an_hour)
            for _ in range(_NEW_ROWS):
                server.add_row()
            runner.context["github.event_name"] = "workflow_dispatch" if is_daily else "schedule"
            if failed := runner.run(env, skip=() if is_daily else _DAILY_STEPS, PUBLISH_PAGES="true"):
                sys.exit(f"The step {failed[0]} failed:\n{runner.output[failed[0]][-2000:]}")
            clock.append(runner.seconds)
            cpu.append(runner.cpu_seconds)
            requests.append(len(server.take_arrivals()))

    print(f"{title}. Medians of {rounds} hourly runs with {median(requests):.0f} requests, and one daily run.\n")
    seconds, cpu_seconds = _by_step(clock), _by_step(cpu)
    rows = [[name, f"{seconds[name]:.1f}", f"{cpu_seconds[name]:.1f}"] for name in seconds]
    print_table(["Step", "Seconds", "CPU seconds"], rows)
    _print_minutes(runner, top, seconds[_HOURLY], *(seconds[name] for name in _DAILY_STEPS))
    return seconds[_HOURLY]


def _by_step(runs):
    """The last run is the daily one."""
    *hours, day = runs
    steps = {name: median(run[name] for run in hours) for name in hours[0]}
    return steps | {_HOURLY: median(sum(run.values()) for run in hours)} | {name: day[name] for name in _DAILY_STEPS}


def _print_minutes(runner, top, hourly, verify, site):
    """GitHub rounds each job up to a whole minute."""
    archive_mb, cache_mb, site_mb = map(_megabytes, (top / "collector/archive", runner.cache, runner.temp / "site"))
    actions = _ACTION_SECONDS + (archive_mb + 2 * cache_mb) / _TRANSFER_MB_A_SECOND
    print(f"The archive has {archive_mb:.0f} MB, the cache {cache_mb:.0f} MB and the site {site_mb:.0f} MB.")
    print(f"The actions add an estimated {actions:.0f} s to each run.\n")
    with_site = verify + site + site_mb / _TRANSFER_MB_A_SECOND
    rows = []
    for name, daily, publish in (("Without Pages", verify, 0), ("With Pages", with_site, _PUBLISH_MINUTES)):
        cells = [name]
        for slowness in (1, 2):
            hour, first_hour = (math.ceil(slowness * (hourly + actions + more) / 60) for more in (0, daily))
            cells.append(f"{_DAYS_A_MONTH * (23 * hour + first_hour + publish):,}")
        rows.append(cells)
    print_table(["Minutes a month", "At this speed", "At half this speed"], rows)


def _fill(clone, top):
    for name in _PROJECT:
        shutil.copy(ROOT / name, clone)
    for name in _PACKAGES:
        shutil.copytree(ROOT / name, clone / name)
    shutil.copytree(top / "collector/archive", clone / "collector/archive")


def _pass_an_hour(clone):
    """Give the schedule what an ordinary hour leaves to read."""
    from pipeline.jobs.schedule import Schedule
    from schemas.clock import utc_now
    from warehouse.archive.layout import DataDir

    data_dir = DataDir(clone / "collector")
    schedule = Schedule.read(data_dir)
    kernels = [state for _, state in sorted(schedule.kernels.items())]
    for state in kernels[-_DUE_KERNELS:]:
        state.fully_read_at -= timedelta(days=1)
    for state in kernels[:_WATCHED_KERNELS]:
        state.count_changed_at = utc_now()
    data_dir.schedule.write_text(schedule.model_dump_json())


def _megabytes(folder):
    return sum(path.lstat().st_size for path in folder.rglob("*")) / 1e6
