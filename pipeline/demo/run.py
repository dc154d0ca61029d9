"""The demo: run the real ingest against a local imitation of the API, into a data directory of its own."""

import shlex
from datetime import timedelta

from pipeline.config.settings import Network
from pipeline.demo.server import StandIn
from pipeline.demo.synthetic import generate
from pipeline.export.privacy import Sharing
from pipeline.jobs.ingest import ingest
from pipeline.jobs.runner import run_job
from pipeline.queries.connection import reading
from pipeline.queries.rankings import board
from pipeline.render.formats import Format
from pipeline.render.rankings import print_board
from pipeline.render.summary import print_summary
from pipeline.report.site import write_report
from schemas.errors import UsageError
from warehouse.archive.layout import DataDir

_MARKER_TEXT = "`pipeline demo` wrote this directory. Every kernel, user and result in it is synthetic.\n"
_QUERY = "select username, count(*) as first_places from leaderboard where rank = 1 group by all order by 2 desc"


def run_demo(real: DataDir, program: str) -> None:
    """`program` is the name or path by which the user runs `pipeline`, for the commands suggested at the end."""
    demo = _claim_directory(real)
    print("Demo with SYNTHETIC data: every kernel, user and result below is made up.", flush=True)
    with StandIn(generate()).serving() as url, run_job(demo, "ingest", is_demo=True) as job:
        ingest(job, Network(base_url=url, rate=0), only=(), max_age=timedelta(0))
    print_summary(job.summary(), demo.warehouse, Format.TABLE)
    print()
    with reading(demo) as warehouse:
        print_board(board(warehouse, "1"))
        query = "select submission_id, username from leaderboard order by definition, stack_version desc, rank limit 3"
        _, (second, _), (_, third) = warehouse.connection.execute(query).fetchall()
    index = write_report(demo, demo.root / "report", Sharing())

    print(f"\nOpen the report in a browser: {index.resolve()}\n\nTry next:")
    for command in (["standings"], ["show", str(second)], ["headroom", third], ["sql", _QUERY]):
        print(" ", shlex.join([program, "--data-dir", str(demo.root), *command]))
    print("\nFor the real leaderboard:")
    for name in ("doctor", "ingest"):
        print(" ", shlex.join([program, name]))


def _claim_directory(real: DataDir) -> DataDir:
    """The demo's data directory: DIR-demo beside the real one, or DIR itself if it is already a demo directory.

    A marker file makes real jobs refuse the directory. It is written only into an empty directory.
    """
    if real.demo_marker.exists():
        return real
    root = real.root if real.root.name not in ("", "..") else real.root.resolve()
    demo = DataDir(root.parent / f"{root.name}-demo")
    if not demo.demo_marker.exists():
        demo.root.mkdir(parents=True, exist_ok=True)
        if any(demo.root.iterdir()):
            raise UsageError(f"{demo.root} holds files that the demo did not write; move them, or use --data-dir")
        demo.demo_marker.write_text(_MARKER_TEXT, encoding="utf-8")
    return demo
