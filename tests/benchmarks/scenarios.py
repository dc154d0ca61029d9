"""Each scenario measures one group of targets and prints Markdown."""

import re
import sys
import timeit
from bisect import bisect_left
from statistics import median

from tests.benchmarks.measure import PIPELINE, fetch_only, folder_bytes, ingest, load_with_dlt, run, warm_up
from tests.benchmarks.server import ROOT, running_server

DEFAULT_RATE = 8
_RATE_ROWS = 710  # The rate sets the pace at any size, and this one already takes two minutes.
_QUERY_REPEATS = 5
_SECONDS_FOR_HISTORY, _SECONDS_FOR_SCORES, _SECONDS_FOR_ANOMALIES, _SECONDS_FOR_FRONTIER = 2, 10, 5, 2
_FETCH = "import duckdb, sys; duckdb.connect(sys.argv[1], read_only=True).execute(sys.argv[2]).fetchall()"
_COOKBOOK = ROOT / "docs" / "cookbook.md"


def compare(options, scratch):
    """A first ingest against dlt and the fetch-only floor, in turn."""
    ours, dlt, floor = [], [], []
    with running_server(options.rows) as server:
        listed = warm_up(server)
        for number in range(options.rounds):
            print(f"Round {number + 1} of {options.rounds}", file=sys.stderr)
            ours.append(ingest(server, scratch / f"ours-{number}", listed))
            dlt.append(load_with_dlt(server, scratch / f"dlt-{number}", listed, options.dlt_python))
            floor.append(fetch_only(server))

    def ratio(runs, others):
        return median(one.seconds / other.seconds for one, other in zip(runs, others, strict=True))

    print(f"{listed:,} rows from {server.name}; medians of {options.rounds} rounds.\n")
    print_table(
        ["Program", "Seconds", "Range", "× dlt", "× floor", "Peak MB", "Requests"],
        [
            [
                name,
                f"{median(one.seconds for one in runs):.2f}",
                f"{min(one.seconds for one in runs):.2f}–{max(one.seconds for one in runs):.2f}",
                f"{ratio(runs, dlt):.2f}",
                f"{ratio(runs, floor):.2f}",
                f"{median(one.peak_mb for one in runs):.0f}",
                f"{median(one.requests for one in runs):,.0f}",
            ]
            for name, runs in (("`pipeline ingest`", ours), ("dlt", dlt), ("httpx alone (floor)", floor))
        ],
    )
    print_targets([("First ingest, × dlt's time", ratio(ours, dlt), 0.7)])


def scale(options, scratch):
    """A first ingest, two ticks, `rebuild` and `export`, at the chosen size and at ten times that."""
    jobs = {}
    for rows in (options.rows, options.rows * 10):
        with running_server(rows) as server:
            listed, directory = warm_up(server), scratch / str(rows)
            jobs[rows, "first ingest"] = ingest(server, directory, listed)
            jobs[rows, "tick without news"] = ingest(server, directory, listed)
            server.add_row()
            jobs[rows, "tick with one new row"] = ingest(server, directory, listed + 1)
        jobs[rows, "`rebuild`"] = run(PIPELINE, "rebuild", "--data-dir", directory)
        jobs[rows, "`export`"] = run(PIPELINE, "export", "--data-dir", directory, "--out", scratch / f"export-{rows}")

    print(f"Rows from {server.name}; one run each.\n")
    print_table(
        ["Job", "Rows", "Seconds", "Peak MB", "Requests"],
        [
            [name, f"{rows:,}", f"{job.seconds:.2f}", f"{job.peak_mb:.0f}", f"{job.requests:,}"]
            for (rows, name), job in jobs.items()
        ],
    )
    small, large = jobs[options.rows, "first ingest"], jobs[options.rows * 10, "first ingest"]
    quiet = jobs[options.rows * 10, "tick without news"]
    print_targets(
        [
            ("Ten times the rows, × the time", large.seconds / small.seconds, 12),
            ("Peak MB there", large.peak_mb, 1000),
            ("Tick without news there, % of the first ingest", 100 * quiet.seconds / large.seconds, 5),
        ]
    )


def sizes(options, scratch):
    """What a data directory takes on disk, and what ticks without news add to its archive."""
    archive = scratch / "archive"
    with running_server(options.rows) as server:
        listed = warm_up(server)
        ingest(server, scratch, listed)
        first = folder_bytes(archive)
        ingest(server, scratch, listed)
        after_tick = folder_bytes(archive)
        run(PIPELINE, "ingest", "--full", "--rate", "0", "--base-url", server.url, "--data-dir", scratch)
        after_full_read = folder_bytes(archive)
        server.add_row()
        ingest(server, scratch, listed + 1)

    print(f"{listed:,} rows from {server.name}.\n")
    figures = {
        "The archive after the first ingest": first,
        "A tick without news adds": after_tick - first,
        "A full read without news adds": after_full_read - after_tick,
        "One release": (scratch / "warehouse.duckdb").stat().st_size,
        "The whole directory, with two releases": folder_bytes(scratch),
    }
    print_table(["What", "kB"], [[name, f"{count / 1e3:,.1f}"] for name, count in figures.items()])


def rate(options, scratch):
    """Whether the default rate, not the server's latency, sets the pace."""
    with running_server(_RATE_ROWS) as server:
        listed = warm_up(server)
    with running_server(_RATE_ROWS, latency_ms=100) as server:
        job = ingest(server, scratch, listed, is_rate_limited=True)

    ideal = job.requests / DEFAULT_RATE
    busiest = max(bisect_left(job.arrivals, at + 1) - index for index, at in enumerate(job.arrivals))
    print(f"{listed:,} rows from {server.name}, each reply 100 ms late.")
    print(f"{job.requests:,} requests took {job.seconds:.1f} s; at {DEFAULT_RATE} a second they need {ideal:.1f} s.\n")
    print_targets(
        [
            ("Time, % away from requests / rate", 100 * abs(job.seconds / ideal - 1), 15),
            ("Most requests to arrive in any one second", busiest, DEFAULT_RATE),
        ]
    )


def report(options, scratch):
    """The size of the report, and the time to write it."""
    with running_server(options.rows) as server:
        listed = warm_up(server)
        ingest(server, scratch / "data", listed)
    job = run(PIPELINE, "report", "--data-dir", scratch / "data", "--out", scratch / "site")
    files = [path.stat().st_size for path in (scratch / "site").rglob("*") if path.is_file()]
    print(f"{listed:,} rows from {server.name}. The report took {job.seconds:.0f} s and {job.peak_mb:.0f} MB.\n")
    print_targets(
        [
            ("Files", len(files), 5000),
            ("MB in all", sum(files) / 1e6, 150),
            ("Peak MB", job.peak_mb, 1000),
            ("kB of index.html", (scratch / "site/index.html").stat().st_size / 1e3, 300),
        ]
    )


def queries(options, scratch):
    """The everyday commands against a bare import of DuckDB, the costly views, and each query of the cookbook."""
    with running_server(options.rows) as server:
        listed = warm_up(server)
        ingest(server, scratch, listed)

    def seconds(*command):
        return median(run(*command).seconds for _ in range(_QUERY_REPEATS))

    bare = seconds(sys.executable, "-c", "import duckdb")
    commands = [
        (f"`pipeline {words}`, s", seconds(PIPELINE, *words.split(), "--data-dir", scratch), 3 * bare + 0.2)
        for words in ("board 38", "show 1638", "standings")
    ]
    print(f"{listed:,} rows from {server.name}; medians of {_QUERY_REPEATS} runs.")
    print(f'`python -c "import duckdb"` takes {bare:.3f} s.\n')
    warehouse = scratch / "warehouse.duckdb"
    print_targets([*commands, *_whole_view_figures(warehouse), *_cookbook_timings(warehouse)])


def _whole_view_figures(warehouse):
    """Each is a whole process: starting Python, opening the file and fetching the rows."""

    def runs(sql):
        return [run(sys.executable, "-c", _FETCH, warehouse, sql) for _ in range(_QUERY_REPEATS)]

    top_tens, checks = runs("from standings_history where rank <= 10"), runs("from score_checks")
    yield "The top ten of every day, s", median(one.seconds for one in top_tens), _SECONDS_FOR_HISTORY
    yield "Peak MB there", max(one.peak_mb for one in top_tens), 1000
    yield "All of `score_checks`, s", median(one.seconds for one in checks), _SECONDS_FOR_SCORES
    yield "All of `anomalies`, s", median(one.seconds for one in runs("from anomalies")), _SECONDS_FOR_ANOMALIES
    yield "All of `frontier`, s", median(one.seconds for one in runs("from frontier")), _SECONDS_FOR_FRONTIER


def _cookbook_timings(warehouse):
    import duckdb

    costly = {
        "standings_history": _SECONDS_FOR_HISTORY,
        "result_checks": _SECONDS_FOR_SCORES,
        "frontier": _SECONDS_FOR_FRONTIER,
    }
    heading = ""
    for title, sql in re.findall(r"^#+ ([^\n]*)|^```sql\n(.*?)^```", _COOKBOOK.read_text("utf-8"), re.M | re.S):
        heading = title or heading
        if sql:
            # A connection each, so that no query finds the blocks that another has read.
            with duckdb.connect(warehouse, read_only=True) as connection:
                times = timeit.repeat(
                    lambda sql=sql: connection.execute(sql).fetchall(), number=1, repeat=_QUERY_REPEATS
                )
            # A recipe that works out a costly view has that view's target.
            most = max((seconds for view, seconds in costly.items() if view in sql), default=0.2)
            yield f"Cookbook: {heading}, s", median(times), most


def print_targets(targets):
    print_table(
        ["Measure", "Result", "At most", "Verdict"],
        [[name, f"{round(got, 3):.4g}", f"{round(most, 3):.4g}", _verdict(got, most)] for name, got, most in targets],
    )


def _verdict(got, most):
    return "met" if got <= most else f"missed by {got / most - 1:.1%}"


def print_table(header, rows):
    for cells in (header, ["---"] + ["---:"] * (len(header) - 1), *rows):
        print("| " + " | ".join(cells) + " |")
    print(flush=True)
