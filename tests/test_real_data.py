"""The real leaderboard, held to figures that NVIDIA and KernelIndex published."""

import csv
import html
import json
import subprocess
import sys

import jsonschema
import pytest

from tests.support.cli import READ_COLUMNS
from tests.support.documents import REAL_DATA, needs_real_data
from tests.support.operations import release_of, start_from

pytestmark = needs_real_data

SNAPSHOT, RESPONSES, PAGES = REAL_DATA / "snapshot", REAL_DATA / "responses", REAL_DATA / "run-pages"
PAGE_IDS = (1638, 7548, 9048, 25999, 39183)


def expected_digests():
    with (REAL_DATA / "expected-digests.csv").open() as file:
        header, *rows = csv.reader(file)
    return header, {int(row[0]): (int(row[0]), *row[1:]) for row in rows}


def digests_of(cli):
    return {row[0]: row for row in cli.query(f"select {', '.join(expected_digests()[0])} from submissions")}


def export():
    [path] = (REAL_DATA / "kernelindex").glob("catalog-*.zst")
    return path


def data_of(path):
    return json.loads(path.read_bytes())["data"]


def counts(cli):
    return [cli.value(f"select count(*) from {view}") for view in ("definitions", "cases", "submissions")]


@pytest.mark.slow
def test_ingest_gives_the_expected_digests_in_any_time_zone_and_then_adds_nothing(cli):
    command = [sys.executable, REAL_DATA.parent / "tools" / "leaderboard.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            cli.env |= {"PIPELINE_BASE_URL": server.stdout.readline().strip(), "TZ": "Pacific/Chatham"}
            assert cli.spawn("ingest").wait() == 0
            first = release_of(cli)
            assert "No news" in cli("ingest", "--full").out
        finally:
            server.kill()
    assert counts(cli) == [235, 3957, 710]
    assert digests_of(cli) == expected_digests()[1]
    assert release_of(cli) == first


def test_the_snapshot_gives_the_expected_digests(real_warehouse):
    assert counts(real_warehouse) == [235, 3957, 710]
    assert digests_of(real_warehouse) == expected_digests()[1]


@pytest.mark.parametrize("submission_id", PAGE_IDS)
def test_manifests_equal_those_on_the_run_page(real_warehouse, submission_id):
    text = (PAGES / f"{submission_id}.txt").read_text(encoding="utf-8")
    shown, _ = json.JSONDecoder().raw_decode(text, text.index("{"))
    query = "select body from submissions join manifests on digest = {}_digest where submissions.submission_id = ?"
    assert {part: json.loads(real_warehouse.value(query.format(part), submission_id)) for part in shown} == shown


def test_every_manifest_passes_its_json_schema(real_warehouse):
    schemas = [json.loads(path.read_bytes()) for path in (REAL_DATA / "kernelindex" / "schemas").iterdir()]
    validators = {schema["properties"]["kind"]["const"]: jsonschema.Draft202012Validator(schema) for schema in schemas}
    manifests = real_warehouse.query("select kind, body from manifests")
    assert len({kind for kind, _ in manifests}) == 6
    for kind, body in manifests:
        validators[kind].validate(json.loads(body))


def test_the_estimate_is_close_to_the_published_scores(real_warehouse):
    [(count, median, tail)] = real_warehouse.query(
        """select count(error), median(error), quantile_cont(error, 0.95)
        from (select abs(recomputed_sol_score - published_sol_score) as error from submissions)"""
    )
    assert count == 710
    assert median <= 0.0015
    assert tail <= 0.025


def test_every_published_score_and_every_estimate_lies_in_its_interval(real_warehouse):
    [(*counts, median_width)] = real_warehouse.query(
        """select
            count_if(is_possible),
            count_if(submissions.published_sol_score between score_low and score_high),
            count_if(recomputed_sol_score between score_low and score_high),
            median(score_high - score_low)
        from score_checks inner join submissions using (submission_id)"""
    )
    assert counts == [710, 710, 710]
    assert median_width <= 0.025


def test_every_board_row_lies_in_its_interval_and_the_estimate_is_rougher(cli):
    boards = [*RESPONSES.glob("board-kernel-*.json"), *(REAL_DATA / "field").glob("board-kernel-*.json")]
    cli("load", *boards, *(SNAPSHOT / "kernels" / path.name.removeprefix("board-kernel-") for path in boards))
    [(count, median, tail)] = cli.query(
        """select count(error), median(error), quantile_cont(error, 0.95)
        from (select abs(recomputed_sol_score - published_sol_score) as error from leaderboard)"""
    )
    assert (count, round(median, 4), round(tail, 3)) == (150, 0.0063, 0.044)
    assert cli.query("select count(*), count_if(is_possible) from result_checks") == [(150, 150)]


def test_two_boards_of_26_give_no_false_mismatch(cli):
    cli("load", *RESPONSES.glob("board-*.json"), RESPONSES / "collections.json", SNAPSHOT / "kernels" / "212.json")
    assert cli.value("select count(*) from standings where rank <> published_rank") > 30
    assert cli.query("from anomalies where kind <> 'below_bound'") == []
    assert [(row["check"], row["detail"]) for row in cli("verify", "--format", "json").rows if row["detail"]] == [
        ("standings", "not compared: our boards are incomplete")
    ]


@pytest.mark.slow
@pytest.mark.parametrize("step", [1, -1], ids=["boards first", "definitions first"])
def test_real_boards_give_nvidias_ranks_and_speedups(cli, step):
    boards = [RESPONSES / f"board-kernel-{kernel}.json" for kernel in (38, 212)]
    for paths in [boards, [SNAPSHOT / "kernels" / f"{kernel}.json" for kernel in (38, 212)]][::step]:
        cli("load", *paths)
    for board in map(data_of, boards):
        theirs = [row for row in board["rankings"] if row["rank"]]
        ours = cli.query(
            "select rank, published_rank, user_id, recomputed_speedup from leaderboard where definition = ? order by 1",
            board["kernel_name"],
        )
        assert [row[:3] for row in ours] == [(row["rank"], row["rank"], row["user_id"]) for row in theirs]
        for (*_, speedup), row in zip(ours, theirs, strict=True):
            assert abs(speedup - row["avg_speedup"]) <= 5e-5 + speedup * 5e-7 / row["latency_ms"]
    assert cli.value("select count(*) from submissions") == 0


def test_the_collection_board_fills_the_published_standings(cli):
    path = RESPONSES / "board-collection-4.json"
    cli("load", path)
    assert cli.query(
        """select rank, published_rank, user_id, username, published_sol_score from standings
        where collection = 'flashinfer-bench' order by published_rank"""
    ) == [
        (None, r["rank"], r["user_id"], r["username"], r["sol_score"]) for r in data_of(path)["rankings"] if r["rank"]
    ]


def test_per_case_results_recompute_to_the_published_scores(cli):
    cli("load", RESPONSES)
    cli("load", SNAPSHOT / "kernels" / "212.json")
    assert cli.query(
        "select submission_id, recomputed_sol_score from submissions where score_method = 'exact' order by 1"
    ) == [(106072, pytest.approx(0.497427, abs=2e-5)), (106235, pytest.approx(0.651831, abs=2e-5))]
    assert cli.query("select count(*), count(latency_ms) from case_results") == [(16, 14)]
    assert cli.query("select * from drift") == []


@pytest.mark.slow
@pytest.mark.parametrize("step", [1, -1], ids=["old first", "old last"])
def test_the_july_bounds_are_history(cli, step):
    for arguments in [(REAL_DATA / "bounds-2026-07-05", "--as-of", "2026-07-05"), (SNAPSHOT / "kernels",)][::step]:
        cli("load", *arguments)
    assert cli.value("select count(*) from case_history where valid_to is not null") == 304
    kernel = data_of(SNAPSHOT / "kernels" / "225.json")
    bounds = cli.query("select sol_ms from cases where definition = ? order by case_index", kernel["name"])
    assert bounds == [(case["sol_ms"],) for case in kernel["workloads"]]


@pytest.mark.slow
@pytest.mark.parametrize("as_html", [False, True], ids=["text", "html"])
def test_run_pages_load_alone_and_are_completed_by_their_definitions(cli, tmp_path, as_html):
    for path in PAGES.iterdir():
        text = path.read_text(encoding="utf-8")
        if as_html:
            parts = (f"<{'pre' if part[0] == '{' else 'p'}>{html.escape(part)}</pre>" for part in text.split("\n\n"))
            text = f"<html><body>{''.join(parts)}</body></html>"
        (tmp_path / f"{path.stem}.page").write_text(text, encoding="utf-8")
    cli("load", *tmp_path.glob("*.page"))
    expected = {key: row for key, row in expected_digests()[1].items() if key in PAGE_IDS}
    # A page shows neither its operation's digest nor the whole comparison key.
    assert digests_of(cli) == {key: (*row[:2], None, *row[3:8], None) for key, row in expected.items()}
    cli("load", SNAPSHOT / "kernels")
    assert digests_of(cli) == expected


def test_a_page_with_one_altered_figure_is_quarantined(cli, tmp_path):
    altered = tmp_path / "page.txt"
    altered.write_bytes((PAGES / "1638.txt").read_bytes().replace(b"0.305522", b"0.305523"))
    cli("load", altered, expect=3)
    assert cli.query("select count(*) from submissions union all select count(*) from quarantine") == [(0,), (1,)]


@pytest.mark.slow
def test_the_export_alone_gives_its_own_digests_and_ranks_without_bounds(export_alone):
    assert digests_of(export_alone) == {key: row for key, row in expected_digests()[1].items() if key not in PAGE_IDS}
    assert export_alone.query("select count(latency_rank), count(recomputed_sol_score) from submissions") == [(705, 0)]
    assert export_alone.query("select count(distinct definition), min(rank) from leaderboard") == [(235, 1)]


@pytest.mark.slow
def test_all_sources_give_the_same_views_in_any_order(cli, export_alone, real_warehouse, pages_alone):
    # Between them, these three put every source first and last.
    orders = [(export_alone, SNAPSHOT, PAGES), (real_warehouse, PAGES, export()), (pages_alone, export(), SNAPSHOT)]
    views = []
    for index, (first, *others) in enumerate(orders):
        own = cli.sibling(f"order-{index}")
        start_from(own, first)
        own("load", *others)
        assert digests_of(own) == expected_digests()[1]
        views.append(own.view_digests(without=READ_COLUMNS))
    assert views[0] == views[1] == views[2]
    assert own.query("from disagreements") == []

    own("load", RESPONSES)
    own("verify")
