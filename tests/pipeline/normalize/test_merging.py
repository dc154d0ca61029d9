"""One row per submission, however many sources report it and in whatever order."""

from datetime import datetime
from itertools import permutations

import pytest

from pipeline.normalize.definition_manifests import definition_manifests
from schemas.api import Kernel
from tests.support.cli import READ_COLUMNS
from tests.support.fetching import fetch
from tests.support.kernelindex import SyntheticRun, digest, export_zst, page_text
from tests.support.saved import page, reply, save


@pytest.fixture
def republish(upstream):
    """A row of kernel 1 as KernelIndex would show it."""
    operation, suite = definition_manifests(Kernel.model_validate(upstream.kernels[1]))

    def run_of(row, **changes):
        fields = {name: row[name] for name in ("username", "latency_ms", "sol_score", "avg_speedup")}
        fields |= {name: row[name] for name in ("fast_1_count", "fast_1_total")}
        fields |= {
            "kernel": row["kernel_name"],
            "worker": row["worker_id"],
            "observed_at": row["finished_at"][:23] + "Z",
        }
        return SyntheticRun(row["id"], operation=operation, suite=suite, **fields | changes)

    return run_of


def written(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.slow
def test_the_api_wins_in_any_order_and_the_disagreement_is_visible(cli, tmp_path, upstream, republish):
    agreed, disputed = (upstream.submit(1, user, datetime(2026, 8, user)) for user in (1, 2))
    files = [
        save(tmp_path / "api.json", [upstream.kernels[1], page([agreed, disputed])]),
        written(tmp_path / "export", export_zst([republish(agreed), republish(disputed, sol_score=0.9)])),
        written(tmp_path / "page", page_text(republish(agreed))),
    ]
    views = []
    for index, order in enumerate(list(permutations(files))[::5]):
        own = cli.sibling(f"order-{index}")
        for path in order[:-1]:
            fetch(own, "load", path)
        own("load", order[-1])
        views.append(own.views(without=READ_COLUMNS))
    assert views[0] == views[1]
    assert own.query("select published_sol_score, source from submissions order by submission_id") == [
        (row["sol_score"], "sol-execbench") for row in (agreed, disputed)
    ]
    assert own.value("select run_digest from submissions where user_id = 1") == digest(republish(agreed).run)
    assert own.query("select submission_id, field from disagreements order by field") == [
        (disputed["id"], "published_sol_score"),
        (disputed["id"], "run_digest"),
    ]
    assert own.query("select format from provenance where submission_id = ? order by 1", agreed["id"]) == [
        ("api-reply",),
        ("kernelindex-export",),
        ("kernelindex-page",),
    ]


def test_a_name_joins_only_the_one_user_who_has_had_it(cli, tmp_path, upstream, republish):
    def row(user_id, name, day):
        return upstream.submit(1, user_id, datetime(2026, 8, day), username=name)

    known = [row(1, "former", 1), row(1, "current", 2), row(2, "shared", 3), row(3, "shared", 4)]
    nameless = [republish(row(9, name, 9)) for name in ("former", "shared", "Current", "stranger")]
    cli("load", save(tmp_path / "api.json", page(known)), written(tmp_path / "export", export_zst(nameless)))

    assert cli.query(
        "select user_id, username from submissions where source = 'kernelindex' order by submission_id"
    ) == [
        (1, "current"),
        (None, "shared"),
        (None, "Current"),
        (None, "stranger"),
    ]
    assert cli.query("select count(*), count(user_id) from leaderboard") == [(6, 3)]


@pytest.mark.slow
@pytest.mark.parametrize("step", [1, -1], ids=["page first", "definition first"])
def test_a_page_whose_comparison_key_is_wrong_is_quarantined(cli, tmp_path, upstream, republish, step):
    run = republish(upstream.submit(1, 1))
    forged = written(tmp_path / "page", page_text(run).replace(run.comparison_key[:23], "sha256:" + "0" * 16))
    first, second = [forged, save(tmp_path / "kernel.json", upstream.kernels[1])][::step]
    cli("load", first)
    cli("load", second, expect=3)
    assert cli.value("select count(*) from submissions") == 0
    assert "comparison key" in cli.value("select reason from quarantine")


def test_a_retraction_is_honoured_but_does_not_overrule_nvidias_board(cli, tmp_path, upstream, republish):
    upstream.rows[1].clear()
    run = republish(upstream.submit(1, 1, datetime(2026, 8, 1)), retracted_at="2026-09-01T00:00:00.000Z")
    fetch(cli, "load", written(tmp_path / "export", export_zst([run])))
    cli("load", written(tmp_path / "page", page_text(run)))
    assert cli.query("select is_eligible, ineligible_reason from submissions") == [(False, "retracted")]
    assert cli.query("select kind from changes where detail like '% was retracted.'") == [("withdrawal",)]
    assert cli.query("select * from leaderboard") == []

    cli("load", save(tmp_path / "board.json", reply(upstream, "/leaderboard/kernel/1/B200")))
    assert cli.query("select rank, user_id, submission_id from leaderboard") == [(1, 1, None)]


def test_an_abridged_reply_adds_its_cases_without_changing_the_listed_row(cli, tmp_path, upstream):
    row = upstream.submit(1, 1)
    cli("load", save(tmp_path / "listed.json", [upstream.kernels[1], page([row])]))
    before = cli.query("select run_digest, worker from submissions")
    detail = reply(upstream, f"/submissions/{row['id']}", holder=1)
    cli(
        "load",
        save(tmp_path / "detail.json", {k: v for k, v in detail.items() if k not in ("worker_id", "avg_speedup")}),
    )
    assert cli.query("select run_digest, worker from submissions where score_method = 'exact'") == before
    assert cli.value("select count(*) from submission_history") == 1


def test_a_pages_digests_outlast_the_apis_row_until_the_definition_comes(cli, tmp_path, upstream, republish):
    same, changed = (upstream.submit(1, user, datetime(2026, 8, user)) for user in (1, 2))
    pages = [written(tmp_path / str(row["id"]), page_text(republish(row))) for row in (same, changed)]
    cli("load", *pages, save(tmp_path / "api.json", page([same, changed | {"sol_score": 0.1}])))
    assert cli.query("select run_digest from submissions order by user_id") == [(digest(republish(same).run),), (None,)]
    cli("verify")
