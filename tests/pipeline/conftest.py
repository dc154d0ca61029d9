"""A small leaderboard with a known story, told over two ingests."""

from dataclasses import replace
from datetime import datetime
from types import SimpleNamespace

from pipeline.demo.server import StandIn
from pipeline.demo.synthetic import generate
from tests.support.cli import Cli
from tests.support.prebuilt import prebuilt
from tests.support.saved import save

NAMES = {
    1: "synthetic-01",
    2: "Synthetic-01",
    3: "synthetic | [bold]03[/] @ lab",
    4: "=synthétique\x1b[31m'04",
    5: "synthetic-05",
    6: "synthetic-hidden",
}


@prebuilt
def story(folder):
    """Kernel 1 has the plot. Users 1 and 2 share kernel 2, user 2 has kernel 3, and nobody has tried kernel 4."""
    upstream = generate(seed=3, kernels=4, submissions=0)
    upstream.usernames.update(NAMES)

    def submit(kernel_id, user_id, month, day, speedup, **fields):
        return upstream.submit(kernel_id, user_id, datetime(2026, month, day, 12), speedup=speedup, **fields)

    rows = SimpleNamespace(
        old_stack=submit(1, 1, 5, 1, 1.3, evaluation_stack_version="v1.0"),
        early=submit(1, 1, 8, 1, 1.05),
        second=submit(1, 2, 8, 2, 1.2),
        third=submit(1, 1, 8, 3, 1.1),
        first=submit(1, 3, 8, 4, 1.3),
        cheat=submit(1, 4, 8, 5, 1.4),
        vanished=submit(1, 5, 8, 6, 0.8),
        private=submit(1, 6, 8, 7, 500, submission_mode="private"),
        failed=submit(1, 5, 8, 8, 1, status="FAILED"),
        under_bound=submit(2, 2, 8, 9, 500),
        misscored=submit(2, 1, 8, 10, 1.1, sol_score=0.1),
        alone=submit(3, 2, 8, 11, 1.1),
        other_gpu=submit(3, 4, 8, 12, 1.1, gpu_type="H100"),
        fast_but_second=submit(3, 2, 8, 13, 1.2, gpu_type="H100", sol_score=0.5),
    )
    upstream.kernels[3]["gpu_types"].append("H100")
    with StandIn(upstream).serving() as url:
        cli = Cli(folder / "data", {"PIPELINE_BASE_URL": url})
        cli("ingest")
        cli("load", save(folder / "private.json", rows.private))
        old_digest = cli.value("select run_digest from submissions where submission_id = ?", rows.alone["id"])

        upstream.disqualify(rows.cheat, datetime(2026, 8, 20))
        upstream.disqualify(rows.private, datetime(2026, 8, 21))
        upstream.rows[1].remove(rows.vanished)
        upstream.rename(5, "synthetic-renamed")
        upstream.rename(6, "synthetic-hidden-too")
        upstream.kernels[4]["workloads"][0]["sol_ms"] *= 0.9
        rows.alone["latency_ms"] = round(rows.alone["latency_ms"] * 1.01, 6)
        cli("ingest", "--full")
        cli("load", save(folder / "private-later.json", rows.private))
    ids = SimpleNamespace(**{name: row["id"] for name, row in vars(rows).items()})
    return SimpleNamespace(cli=cli, upstream=upstream, rows=rows, ids=ids, names=NAMES, old_digest=old_digest)


@prebuilt
def boards_alone(folder, story):
    """The story's end as the boards tell it, with listings that hold nothing."""
    with StandIn(replace(story.upstream, window=0)).serving() as url:
        cli = Cli(folder / "data", {"PIPELINE_BASE_URL": url})
        cli("ingest")
    assert cli.value("select count(*) from submissions") == 0
    return cli
