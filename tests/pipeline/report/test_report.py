"""What the pages of `pipeline report` say."""

import json
import math
import re
from datetime import datetime
from urllib.parse import urlsplit

import pytest
from selectolax.lexbor import LexborHTMLParser

from pipeline.checks.status import Status
from pipeline.demo.server import Reply, StandIn
from pipeline.demo.synthetic import generate
from pipeline.text.escaping import printable
from schemas.logs import JobRecord
from tests.support.cli import Cli
from tests.support.fetching import fetch
from tests.support.operations import fill
from tests.support.prebuilt import prebuilt
from tests.support.saved import save
from tests.support.sharing import HOSTILE_DEFINITION, HOSTILE_NAMES, files_of, unpacked
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import LineLog

# For pages that are the same either way. It spares the build of a public copy.
UNFILTERED = "--include-private"


def page(path):
    return LexborHTMLParser(path.read_text(encoding="utf-8"))


def table(node, label):
    region = node.css_first(f'[aria-label="{label}"]')
    headings = [cell.text() for cell in region.css("th")]
    rows = ([cell.text().strip() for cell in row.css("td")] for row in region.css("tbody tr"))
    return [dict(zip(headings, row, strict=True)) for row in rows]


def panel(path, name):
    return page(path).css_first(f'div[data-stack="{name}"]')


def report(cli, tmp_path, *flags):
    out = tmp_path / "site"
    assert str(out / "index.html") in cli("report", "--out", out, *flags).out
    assert_sound(out)
    return out


def assert_sound(site):
    """Every link leads to a file, every row fits its headings, and no null or NaN shows."""
    for path in site.rglob("*.html"):
        tree = page(path)
        targets = {node.attrs.get("href") or node.attrs["src"] for node in tree.css("[href], [src]")}
        for target in targets - {"data:,", "https://research.nvidia.com/benchmarks/sol-execbench"}:
            assert target.startswith("#") or (path.parent / urlsplit(target).path).is_file(), (path, target)
        for node in tree.css("table"):
            assert {len(row.css("th, td")) for row in node.css("tr")} == {len(node.css("th"))}, path
        assert not re.search(r"[>\"](None|nan|inf)[<\"% ]", tree.html), path


def stale_notices(site):
    """The different sets of notices that the pages have."""
    return {
        tuple(node.text() for node in page(path).css(".notice") if "out of date" in node.text())
        for path in site.rglob("*.html")
    }


@prebuilt
def oddities(folder):
    """Kernel 1 has results far outside its bounds. Last, users whose names are words take the record of kernel 2."""
    upstream = generate(seed=1, kernels=4, users=8, submissions=120)
    upstream.submit(1, 50, speedup=500)
    upstream.submit(1, 51, speedup=0.01)
    upstream.usernames.update({60: "the", 61: "record"})
    upstream.submit(2, 60, speedup=40)
    upstream.submit(2, 61, speedup=50)
    with StandIn(upstream).serving() as url:
        cli = Cli(folder / "data", {"PIPELINE_BASE_URL": url})
        cli("ingest")
    return cli, report(cli, folder, UNFILTERED)


def test_standings_are_shown_per_collection_and_stack(demo_warehouse, demo_site):
    assert_sound(demo_site)
    index = page(demo_site / "index.html")
    assert index.css_first("div[data-collection]").attributes == {"data-stack": "B200_v1.1", "data-collection": "all"}
    groups = demo_warehouse.query(
        "select collection, stack_version, list((rank, username, sol_score) order by rank) from standings group by all"
    )
    assert len(index.css("div[data-collection]")) == len(groups) == 10
    for collection, stack, standings in groups:
        expected = [(str(rank), name, f"{score:.6f}") for rank, name, score in standings]
        top = index.css_first(f'div[data-collection="{collection}"][data-stack="B200_{stack}"]')
        whole = panel(demo_site / f"standings/{collection}.html", f"B200_{stack}")
        for node, rows in ((top, expected[:10]), (whole, expected)):
            assert [(row["Rank"], row["User"], row["SOL score"]) for row in table(node, "Standings")] == rows
        assert (f"The top 10 of {len(expected)}." in top.text()) == (len(expected) > 10)


def test_a_definition_has_its_board_and_records(demo_warehouse, demo_site):
    where = "where definition like '003%' and stack_version = 'v1.0'"
    group = panel(demo_site / "definitions/3.html", "B200_v1.0")
    board = table(group, "Board")
    expected = demo_warehouse.query(f"select username, submission_id::text from leaderboard {where} order by rank")
    assert [(row["User"], row["Submission"]) for row in board] == expected
    assert all(row["Recomputed"].startswith("≈") for row in board) and "is an estimate" in group.text()
    records = demo_warehouse.query(f"select published_sol_score from records {where} order by happened_at desc")
    assert [(float(row["SOL score"]),) for row in table(group, "Records")] == records
    assert len(group.css("svg.record circle")) == len(records) > 1


def test_a_user_has_the_latest_changes_that_concern_them(demo_site):
    changes = table(page(demo_site / "users/8.html"), "Recent changes")
    assert len(changes) == 20 and all("synthetic-08" in row["Change"] for row in changes)


@pytest.mark.slow
def test_the_chart_is_logarithmic_and_holds_entries_outside_the_bounds(oddities):
    cli, site = oddities
    group = panel(site / "definitions/1.html", "B200_v1.1")
    [(name, bound, baseline)] = cli.query(
        "select definition, sol_geomean_ms, baseline_geomean_ms from definitions where definition_id = 1"
    )
    latencies = cli.query(
        "select latency_ms from leaderboard where definition = ? and stack_version = 'v1.1' order by rank", name
    )
    left, right = (float(group.css_first(f"line.{line}").attrs["x1"][:-1]) for line in ("bound", "baseline"))
    dots = [float(dot.attrs["cx"][:-1]) for dot in group.css("svg.entries circle")]
    shares = [math.log(ms / bound) / math.log(baseline / bound) for (ms,) in latencies]
    assert dots == pytest.approx([left + share * (right - left) for share in shares], abs=0.2)
    assert 0 < dots[0] < left < right < dots[-1] < 100
    assert [row["User"] for row in table(group, "Board") if "▼" in row["Latency"]] == ["synthetic-50"]


@pytest.mark.slow
def test_recent_changes_show_each_result_once(cli, upstream, stand_in, tmp_path):
    fill(cli, stand_in)
    leader, *others = upstream.ranking(1, "B200", "v1.1")
    upstream.submit(1, 50, speedup=50)
    upstream.rename(leader["user_id"], "synthetic-renamed")
    cli("ingest", "--full")
    site = report(cli, tmp_path)
    rename, record, earlier, *_ = table(page(site / "index.html"), "Recent changes")
    assert rename["Change"] == f"synthetic-{leader['user_id']:02} is now called synthetic-renamed."
    assert record["Change"].startswith("synthetic-50 took the record from synthetic-renamed with")
    assert record["Change"].endswith(f"Passed {len(others)} more of the top\xa010.")
    assert "synthetic-50" not in earlier["Change"]
    passed = table(page(site / f"users/{others[0]['user_id']}.html"), "Recent changes")
    assert passed[0]["Change"] == f"synthetic-50 passed {others[0]['username']} to take rank 1."
    assert "Formerly synthetic-0" in page(site / f"users/{leader['user_id']}.html").text()


def test_a_name_that_is_also_a_word_is_linked_where_it_is_the_name(oddities):
    _, site = oddities
    cell = page(site / "index.html").css_first('[aria-label="Recent changes"] td.prose')
    html = cell.html.replace("#B200_v1.1", "")
    assert '<a href="users/61.html">record</a> took the record from <a href="users/60.html">the</a> with' in html


def test_a_current_report_has_no_notice_and_no_banner(demo_site):
    index = page(demo_site / "index.html")
    assert "As of" in index.css_first(".dateline").text() and "out of date" not in index.css_first("main").text()
    assert stale_notices(demo_site) == {()} and not index.css(".banner")


def test_freshness_comes_from_the_journal(cli, stand_in, tmp_path):
    def freshness_after(command, day, outcome):
        at = datetime(2031, 1, day)
        job = JobRecord(job_id=str(day), command=command, started_at=at, finished_at=at, outcome=outcome)
        job.has_read_api = command == "ingest"
        LineLog(DataDir(cli.data_dir).journal, JobRecord).append(job)
        status = Status(DataDir(cli.data_dir))
        return status.current_at(), status.stale_reason()

    fill(cli, stand_in)
    assert freshness_after("ingest", 1, "ok") == (datetime(2031, 1, 1), None)  # No news, so nothing was published.
    assert freshness_after("rebuild", 2, "ok") == (datetime(2031, 1, 1), None)
    freshness_after("ingest", 3, "failed")
    text = page(report(cli, tmp_path) / "index.html").css_first("main").text()
    assert "As of 2031-01-01 00:00 UTC" in text and "at 2031-01-03 00:00 UTC, did not succeed" in text
    assert "2031-01-02" not in text


@pytest.mark.slow
def test_the_notice_stays_while_a_kernel_fails(cli, upstream, stand_in, tmp_path):
    fill(cli, stand_in)
    stand_in.intercept = lambda request: Reply(403) if request.query.get("kernel_id") == "2" else None
    fetch(cli, "ingest", "--full", expect=3)
    fetch(cli, "ingest", "--kernel", "1")
    cli("load", save(tmp_path / "row.json", upstream.submit(3, 1)))
    [(on_every_page,)] = stale_notices(report(cli, tmp_path))
    assert "kernel 2 could not be read since" in on_every_page
    stand_in.intercept = None
    cli("ingest", "--full")
    assert Status(DataDir(cli.data_dir)).stale_reason() is None


def test_the_timelines_end_at_todays_figures(demo_warehouse, demo_site):
    def last_figures(figure, scale):
        """Read off the lines by the first and last of the chart's labelled levels."""
        labels = [scale(float(node.text().rstrip("×"))) for node in figure.css('text[x="-8"]')]
        heights = [float(node.attrs["y1"]) for node in figure.css("line.grid")]
        per_pixel = (labels[-1] - labels[0]) / (heights[-1] - heights[0])
        ends = (int(re.findall(r"[V ](\d+)", path.attrs["d"])[-1]) for path in reversed(figure.css("path")))
        return pytest.approx([labels[0] + (y - heights[0]) * per_pixel for y in ends], abs=abs(per_pixel))

    index = page(demo_site / "index.html")
    overall = "from standings where collection = 'all' and stack_version = 'v1.1'"
    scores = demo_warehouse.value(f"select list(sol_score order by rank)[:5] {overall}")
    assert scores == last_figures(index.css_first('figure[aria-label="Standings over time"]'), float)
    rank = demo_warehouse.value(f"select rank {overall} and user_id = 5")
    own = page(demo_site / "users/5.html").css_first('figure[aria-label="Rank over time"]')
    assert [math.log(rank)] == last_figures(own, math.log)
    times_the_bound = demo_warehouse.query("""
        with bests as (
            select collection, min(latency_ms / sol_geomean_ms) as times from submissions
            inner join definitions using (definition, collection)
            where is_eligible and not is_below_bound and stack_version = 'v1.1'
            group by collection, definition
        )
        select avg(ln(times)) from bests
        group by rollup (collection) order by list_position([null, 'l1', 'l2', 'quant', 'flashinfer-bench'], collection)
    """)
    progress = index.css_first('figure[aria-label="Progress toward the bound"]')
    assert [log for (log,) in times_the_bound] == last_figures(progress, math.log)
    assert [node.text() for node in progress.css(".end")] == [f"{math.exp(log):.2f}×" for (log,) in times_the_bound]


@pytest.mark.slow
def test_incomplete_spans_are_shaded(cli, upstream, stand_in, tmp_path, demo_site):
    upstream.window = 10
    cli("ingest")
    site = report(cli, tmp_path)
    for name in ("index.html", "standings/all.html", "users/1.html", "definitions/1.html"):
        assert not page(demo_site / name).css("rect.uncertain"), name
        figures = [node for node in page(site / name).css("figure") if node.css("svg.daily, svg.record")]
        assert figures[0].css("rect.uncertain") and "results may be missing" in figures[0].text(), name


@pytest.mark.slow
def test_synthetic_data_gets_the_banner(cli, stand_in, tmp_path):
    fill(cli, stand_in)
    DataDir(cli.data_dir).demo_marker.touch()
    cli("report", "--out", cli.data_dir / "report")
    pages = [page(path) for path in (cli.data_dir / "report").rglob("*.html")]
    assert len(pages) == 7 + 5 + 4 + 8  # Single pages, standings, definitions and users.
    for tree in pages:
        assert "Synthetic data" in tree.css_first(".banner").text()
        assert "As of" in tree.css_first(".dateline").text()
        assert "NVIDIA SOL-ExecBench and its entrants" in tree.css_first("footer").text()
    cli("export", "--out", tmp_path / "export", "--format", "manifests")
    assert "SYNTHETIC DATA" in (tmp_path / "export/README.txt").read_text()


def test_hostile_names_stay_text(hostile_site):
    assert_sound(hostile_site)
    assert {path.name for path in hostile_site.parent.iterdir()} == {"data", "site"}
    for name, content in files_of(hostile_site).items():
        assert re.fullmatch(r"\.pipeline-report|\.gitattributes|([a-z-]+/)*([a-z-]+|l[12]|\d+)\.[a-z]+", name)
        assert not re.search("[\x1b\x07\u202e\u2028]", unpacked(content.decode())), name
    for path in hostile_site.rglob("*.html"):
        assert not page(path).css("body script, img, iframe, b"), path
    for user_id, name in enumerate(HOSTILE_NAMES, start=1):
        assert page(hostile_site / f"users/{user_id}.html").css_first("h1").text()[:299] == printable(name)[:299]
    assert page(hostile_site / "definitions/2.html").css_first("h1").text() == HOSTILE_DEFINITION


def test_names_that_look_alike_show_their_ids(hostile_site):
    shown = {row["User"] for row in table(page(hostile_site / "standings/all.html"), "Standings")}
    assert {"synthetic-twin #11", "Synthetic_Twin #12", "synthetic-twin  #13", "合成用户"} < shown


def test_results_without_definitions_or_users_without_results(cli, upstream, tmp_path):
    lone = upstream.submit(1, 1, datetime(2026, 8, 1))
    entrants = upstream.ranking(2, "B200", "v1.1")
    head = {"gpu_type": "B200", "evaluation_stack_version": "v1.1"}
    outsider = upstream.standings(1, "B200", "v1.1")[0] | {"user_id": 77, "username": "synthetic-77"}
    replies = [
        lone,
        head | {"kernel_id": 2, "kernel_name": "synthetic_board", "rankings": entrants},
        head | {"collection_id": 1, "collection_name": "l1", "rankings": [outsider]},
    ]
    for number, reply in enumerate(replies):
        (tmp_path / f"{number}.json").write_text(json.dumps(reply))
    cli("load", *tmp_path.glob("*.json"))
    site = report(cli, tmp_path)
    single = page(site / "definitions/1.html")
    assert len(single.css("svg.entries circle")) == 1 and "No bound is on record" in single.text()
    board = table(page(site / "definitions/2.html"), "Board")
    assert [row["Submission"] for row in board] == ["board only"] * len(entrants)
    [standing] = table(page(site / "users/77.html"), "Standings")
    assert (standing["Rank"], standing["Published rank"]) == ("–", "1")


def test_definitions_without_results(cli, upstream, tmp_path):
    (tmp_path / "kernel.json").write_text(json.dumps(upstream.kernels[1]))
    cli("load", tmp_path / "kernel.json")
    site = report(cli, tmp_path, UNFILTERED)
    assert "No ranked result" in page(site / "index.html").text()
    assert len(table(page(site / "definitions/1.html"), "Cases")) == len(upstream.kernels[1]["workloads"])


@pytest.mark.slow
def test_the_real_snapshot(real_warehouse, real_site):
    assert_sound(real_site)
    assert len(list(real_site.glob("definitions/*.html"))) == 235
    boards = sum(len(page(path).css('[aria-label="Board"] tbody tr')) for path in real_site.glob("definitions/*.html"))
    assert boards == real_warehouse.value("select count(*) from leaderboard")


@pytest.mark.slow
@pytest.mark.parametrize("warehouse", ["pages_alone", "export_alone"])
def test_republished_runs_alone_have_neither_ids_nor_bounds(request, tmp_path, warehouse):
    cli = request.getfixturevalue(warehouse)
    site = report(cli, tmp_path)
    users = list(site.glob("users/*"))
    assert len(users) == cli.value("select count(distinct username) from submissions")
    assert all(re.fullmatch(r"n[0-9a-f]{20}\.html", path.name) for path in [*users, *site.glob("definitions/*")])
    assert "republished by KernelIndex" in page(site / "index.html").text()
