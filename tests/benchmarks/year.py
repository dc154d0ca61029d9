"""A tick after a year of history, against a tick on the same rows read all at once.

The year is synthetic: 220 rows a day on 20 kernels, from 100 users who are all on every board after a few days. The
rows come five at a time, and one of the five is its user's new best, so both its kernel's board and its collection's
get a new version.

Time is simulated. A child process (`simulated_year.py`) writes the archive that 15-minute ticks would have left: two
journal lines a tick, and for each five rows the list of kernels, the newest 50 rows, the two boards and a feed event
for each rank that moved. It leaves out the reads that find nothing new, which add no facts but would lengthen
`rebuild`. A clone that lacks the last day makes its warehouse, pulls that day and refreshes. The ticks after that are
real: the child serves the end of the year as the stand-in. Last come the upgrades, as edited copies of the source.
"""

import shutil
from statistics import median

from tests.benchmarks.measure import PIPELINE, ingest, run
from tests.benchmarks.scenarios import print_table, print_targets
from tests.benchmarks.server import ROOT, running

ROWS_A_DAY = 220


def upgraded(folder, name, addition):
    """The command of a version that has one more line in a file."""
    for package in ("pipeline", "schemas", "sources", "warehouse"):
        if not (folder / package).exists():
            shutil.copytree(ROOT / package, folder / package)
    with (folder / name).open("a") as file:
        file.write(f"{addition}\n")
    return "env", f"PYTHONPATH={folder}", PIPELINE


def year(options, scratch):
    """Ticks with one new row, with and without history in turn; and the ways of catching up, against such a tick."""
    collector, aged, fresh = scratch / "collector", scratch / "clone", scratch / "fresh"
    ticks = {aged: [], fresh: []}
    listed = options.days * ROWS_A_DAY
    with running("tests.benchmarks.simulated_year", options.days, collector) as server:
        run(PIPELINE, "refresh", "--data-dir", aged)
        shutil.copytree(collector / "archive", aged / "archive", dirs_exist_ok=True)
        pulled = run(PIPELINE, "refresh", "--data-dir", aged)
        for directory in ticks:
            ingest(server, directory, listed)  # Without a schedule, it reads everything.
        for _ in range(options.rounds):
            server.add_row()
            listed += 1
            for directory, runs in ticks.items():
                runs.append(ingest(server, directory, listed))

        rebuild, upgrades = run(PIPELINE, "rebuild", "--data-dir", aged), []
        edits = [("warehouse/sql/views/about.sql", "union all select null, null, null where false")] * options.rounds
        for edit in (*edits, ("pipeline/normalize/rows.py", "UNUSED = 1")):
            server.add_row()
            listed += 1
            upgrades.append(ingest(server, aged, listed, program=upgraded(scratch / "next-version", *edit)))
        after_models, after_facts = median(one.seconds for one in upgrades[:-1]), upgrades[-1].seconds

    def release_mb(directory):
        return (directory / "warehouse.duckdb").stat().st_size / 1e6

    print(f"{listed:,} synthetic rows over {options.days} days; medians of {options.rounds} ticks with one new row.")
    print(f"`rebuild` took {rebuild.seconds:.0f} s and {rebuild.peak_mb:.0f} MB.")
    print(f"`refresh` after a day's pull took {pulled.seconds:.1f} s. The first tick after a change of the models took")
    print(f"{after_models:.1f} s, and after one of the facts code {after_facts:.0f} s.\n")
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
    tick = median(one.seconds for one in ticks[aged])
    print_targets(
        [
            ("A tick, × the time without history", ratio, 2),
            ("Its highest peak, MB", max(one.peak_mb for one in ticks[aged]), 450),
            ("The release, MB", release_mb(aged), 100),
            ("`refresh` after a day's pull, × a tick", pulled.seconds / tick, 2),
            ("The first tick after a change of the models, × a tick", after_models / tick, 2),
            ("The first after a change of the facts code, × `rebuild`", after_facts / rebuild.seconds, 1.3),
        ]
    )
