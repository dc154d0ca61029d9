"""A tick after a year of history, against a tick on the same rows read all at once.

The year is synthetic: 220 rows a day on 20 kernels, from 100 users who are all on every board after a few days. The
rows come five at a time, and one of the five is its user's new best, so both its kernel's board and its collection's
get a new version.

Time is simulated. A child process (`simulated_year.py`) writes the archive that 15-minute ticks would have left: two
journal lines a tick, and for each five rows the list of kernels, the newest 50 rows, the two boards and a feed event
for each rank that moved. It leaves out the reads that find nothing new, which add no facts but would lengthen
`rebuild`. `rebuild` makes the warehouse from that, and the ticks after it are real: the child serves the end of the
year as the stand-in.
"""

from statistics import median

from tests.benchmarks.measure import PIPELINE, ingest, run
from tests.benchmarks.scenarios import print_table, print_targets
from tests.benchmarks.server import running

ROWS_A_DAY = 220


def year(options, scratch):
    """Ticks with one new row, with and without history in turn."""
    aged, fresh = scratch / "aged", scratch / "fresh"
    ticks = {aged: [], fresh: []}
    listed = options.days * ROWS_A_DAY
    with running("tests.benchmarks.simulated_year", options.days, aged) as server:
        rebuild = run(PIPELINE, "rebuild", "--data-dir", aged)
        for directory in ticks:
            ingest(server, directory, listed)  # Without a schedule, it reads everything.
        for number in range(1, options.rounds + 1):
            server.add_row()
            for directory, runs in ticks.items():
                runs.append(ingest(server, directory, listed + number))

    def release_mb(directory):
        return (directory / "warehouse.duckdb").stat().st_size / 1e6

    print(f"{listed:,} synthetic rows over {options.days} days; medians of {options.rounds} ticks with one new row.")
    print(f"`rebuild` took {rebuild.seconds:.0f} s and {rebuild.peak_mb:.0f} MB.\n")
    print_table(
        ["Warehouse", "Seconds", "Peak MB", "Requests", "Release MB"],
        [
            [
                name,
                f"{median(one.seconds for one in ticks[directory]):.2f}",
                f"{median(one.peak_mb for one in ticks[directory]):.0f}",
                f"{median(one.requests for one in ticks[directory]):.0f}",
                f"{release_mb(directory):.0f}",
            ]
            for name, directory in (("With history", aged), ("Without", fresh))
        ],
    )
    ratio = median(one.seconds / other.seconds for one, other in zip(ticks[aged], ticks[fresh], strict=True))
    print_targets(
        [
            ("A tick, × the time without history", ratio, 2),
            ("Its highest peak, MB", max(one.peak_mb for one in ticks[aged]), 450),
            ("The release, MB", release_mb(aged), 100),
        ]
    )
