"""What a machine pays that has only the archive."""

import shutil
from collections import Counter
from datetime import timedelta

from tests.benchmarks.measure import PIPELINE, ingest, run
from tests.benchmarks.scenarios import print_targets
from tests.benchmarks.server import running
from tests.benchmarks.year import ROWS_A_DAY

_KERNELS, _USERS = 235, 775
_QUIET_DAYS = 100


def cold(options, scratch):
    """The year of `year.py` on 235 kernels, with each day's reads that find nothing new; then a tick with a new row.

    The simulation leaves no schedule, so that tick also reads everything.
    """
    data = scratch / "data"
    with running("tests.benchmarks.simulated_year", options.days, data, _KERNELS) as server:
        server.add_row()
        tick = ingest(server, data, options.days * ROWS_A_DAY + 1)
    paths = list((data / "archive").rglob("*"))
    sizes = [path.stat().st_size / 1e6 for path in paths if path.is_file()]
    print(f"{options.days} synthetic days leave {sum(sizes):,.0f} MB in {len(sizes):,} files.")
    print(f"The tick made {tick.requests:,} requests, and used {tick.cpu_seconds:.0f} s of CPU.\n")
    print_targets(
        [
            ("The largest file, MB", max(sizes), 25),
            ("Names in the fullest folder", max(Counter(path.parent for path in paths).values()), 3000),
            ("A tick from the bare archive, seconds", tick.seconds, 300),
            ("Its peak, MB", tick.peak_mb, 1000),
        ]
    )


def quiet(options, scratch):
    """`rebuild` after a first ingest, in turn with one after 100 days of reading everything and finding no news."""
    # Imported here, since they would raise the peak memory of the other scenarios' children.
    from pipeline.demo.server import StandIn
    from pipeline.demo.synthetic import generate
    from tests.support.cli import Cli
    from warehouse.archive.layout import DataDir
    from warehouse.archive.packs import Archive

    first, aged = scratch / "first", scratch / "aged"
    upstream = generate(kernels=_KERNELS, users=_USERS, submissions=60 * _KERNELS)
    upstream.window = 50
    with StandIn(upstream).serving() as url:
        Cli(first, {"PIPELINE_BASE_URL": url})("ingest")
    shutil.copytree(first, aged, symlinks=True)
    log = Archive(DataDir(aged)).log
    entries = [entry for _, entry in log.read()]
    for day in range(1, _QUIET_DAYS + 1):
        for entry in entries:
            log.append(_read_again(entry, day))

    rounds = [
        [run(PIPELINE, "rebuild", "--data-dir", directory).cpu_seconds for directory in (first, aged)]
        for _ in range(options.rounds)
    ]
    before, after = map(min, zip(*rounds, strict=True))
    print(f"A first `rebuild` uses {before:.1f} s of CPU, and {after:.1f} s after {_QUIET_DAYS} quiet days.\n")
    print_targets([("What one such day adds, % of a first rebuild", 100 * (after - before) / _QUIET_DAYS / before, 5)])


def _read_again(entry, day):
    later = timedelta(days=day)
    reads = [read.model_copy(update={"read_at": read.read_at + later}) for read in entry.reads]
    update = {"job_id": f"day-{day}", "logged_at": entry.logged_at + later, "reads": reads, "stored": []}
    return entry.model_copy(update=update)
