"""The requests and the disk that a day of ticks costs, in simulated time against the project's stand-in."""

from collections import Counter
from datetime import timedelta
from random import Random

from tests.benchmarks.measure import folder_bytes
from tests.benchmarks.scenarios import print_table, print_targets

_KERNELS, _USERS = 235, 775
_TICK, _TICKS_A_DAY = timedelta(minutes=15), 96
_ROWS_A_DAY, _ROWS_AT_ONCE = 220, 3
_KINDS = {
    "/kernels/": "definitions",
    "/kernels": "list of kernels",
    "/submissions": "listings",
    "/leaderboard/kernel": "kernel boards",
    "/": "collections",
}


def day(options, scratch):
    """Two days after a first ingest. The second is the measure, since the first starts with nothing watched or due.

    With --fresh-clones, each tick of the second day starts from the archive alone.
    """
    # Imported here, since they would raise the peak memory of the other scenarios' children.
    from pipeline.demo.server import StandIn
    from pipeline.demo.synthetic import generate
    from schemas.clock import utc_now
    from tests.support.cli import Cli
    from tests.support.operations import assert_mirrors, keep_only_archive, later

    # What a tick asks for depends on each kernel's newest page alone, and this many rows fill it.
    upstream, random = generate(kernels=_KERNELS, users=_USERS, submissions=60 * _KERNELS), Random(0)
    upstream.window = 50
    server, days, growth = StandIn(upstream), [], []
    with server.serving() as url:
        cli = Cli(scratch / "data", {"PIPELINE_BASE_URL": url})
        cli("ingest")
        first_ingest = len(server.requests)
        for first_tick in (1, 1 + _TICKS_A_DAY):
            server.requests.clear()
            size = folder_bytes(cli.data_dir / "archive")
            ticks = range(first_tick, first_tick + _TICKS_A_DAY)
            arrivals = Counter(random.choices(ticks, k=-(-_ROWS_A_DAY // _ROWS_AT_ONCE)))
            for tick in ticks:
                with later(seconds=(tick * _TICK).total_seconds()):
                    for _ in range(arrivals[tick]):
                        kernel_id, at = random.randint(1, _KERNELS), utc_now() - random.random() * _TICK
                        for _ in range(_ROWS_AT_ONCE):
                            upstream.submit(kernel_id, random.randint(1, _USERS), at, speedup=random.uniform(0.5, 3))
                    if options.fresh_clones and days:
                        keep_only_archive(cli)
                    cli("ingest")
            growth.append((folder_bytes(cli.data_dir / "archive") - size) / 1e6)
            days.append(Counter(_kind(request.path) for request in server.requests))
    assert_mirrors(cli, upstream)

    print(f"Synthetic rows under the 50-row limit. The first ingest took {first_ingest:,} requests.\n")
    rows = [[kind, *(f"{counts[kind]:,}" for counts in days)] for kind in _KINDS.values()]
    print_table(["Requests for", "First day", "Second day"], rows)
    print_targets(
        [("Requests on the second day", days[1].total(), 2400), ("MB that it adds to archive/", growth[1], 4)]
    )


def _kind(path):
    return next(kind for prefix, kind in _KINDS.items() if path.startswith(prefix))
