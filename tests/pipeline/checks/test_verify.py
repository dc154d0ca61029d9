"""Each check passes on a sound data directory, and fails on the damage that it is there for."""

import json
import shutil

import duckdb
import pytest

from pipeline.checks.verify import Finding, summed_up
from tests.support.kernelindex import SyntheticRun, page_text
from tests.support.operations import edited, fill, first_file, flip, keep_only_archive, packs_of, private_copy_of

RUNS = [f"(select run_digest from submissions order by run_digest nulls last limit 1 offset {n})" for n in range(3)]


@pytest.fixture
def filled(cli, stand_in):
    fill(cli, stand_in)
    return cli


def found(cli, result="fault"):
    """The text of each check's findings of one kind."""
    run = cli("verify", "--format", "json", expect=1 if result == "fault" else 0)
    texts = {}
    for row in run.rows:
        if row["result"] == result:
            texts[row["check"]] = texts.get(row["check"], "") + f"{row['subject']}: {row['detail']}\n"
            assert result != "fault" or row["check"] in run.err
    return texts


def test_a_sound_directory_passes_every_check(filled):
    rows = filled("verify", "--format", "json").rows
    assert [row["result"] for row in rows] == ["ok"] * 18


def test_nothing_to_verify(cli):
    assert "there is no warehouse" in cli("verify", expect=1).err


def test_real_run_pages_alone_pass(pages_alone):
    pages_alone("verify")


@pytest.mark.parametrize(
    ("pattern", "position", "check", "text"),
    [
        ("archive/reads/*/*", 60, "read log", "byte 0: the line does not match"),
        ("archive/reads/*/*", -1, "read log", "the line does not match"),
        ("archive/jobs/*/*", 60, "journal", "byte 0: the line does not match"),
        ("archive/packs/*/*/*", 60, "documents", "is damaged"),
        ("private/*.duckdb", -1, "private twin", "do not match the hash"),
        ("private/*.duckdb", 9, "warehouse", "cannot open"),
        ("releases/*.duckdb", -1, "published release", "no longer matches"),
    ],
)
def test_one_changed_bit(filled, pattern, position, check, text):
    [path] = filled.data_dir.glob(pattern)
    flip(path, position)
    assert text in found(filled)[check]


def test_a_missing_pack_is_named_once(filled):
    [pack] = packs_of(filled)
    pack.unlink()
    assert found(filled) == {"documents": f"{pack}: the pack is missing\n"}


def keep_lines(cli, count):
    journal = first_file(cli, "jobs")
    journal.write_bytes(b"".join(journal.read_bytes().splitlines(keepends=True)[:count]))


def test_a_journal_without_its_last_line(filled):
    filled("ingest")
    keep_lines(filled, -1)
    assert "after the last job here" in found(filled)["journal"]


@pytest.mark.slow
def test_an_emptied_journal_is_a_fault_without_a_release_and_after_more_jobs_until_a_repair(filled):
    keep_only_archive(filled)
    keep_lines(filled, 0)
    filled("ingest")
    assert "it lacks 1 of the jobs" in found(filled)["journal"]
    assert [row["kind"] for row in filled("repair", "--format", "json").rows] == ["journal line"]
    filled("verify")


def test_an_archive_without_a_warehouse_is_still_checked(filled):
    shutil.rmtree(filled.data_dir / "private")
    flip(first_file(filled, "jobs"), 60)
    assert found(filled).keys() == {"journal"}


def lost_manifests(kind):
    return f"delete from facts.manifests where kind = '{kind}'", "references", f"not a known {kind}"


def changed_manifest(run, canonical, text):
    return f"update facts.manifests set canonical = {canonical} where digest = {run}", "manifests", text


# Each is a change, the check that finds it, and what the check says. The changes in a list do not hide each other, so
# one `verify` must report them all.
WRONG_ROWS = {
    "keys and a document": [
        ("update facts.reads set document = 'lost' where read_id = 0", "provenance", "lost: facts come from"),
        ("insert into facts.submissions from facts.submissions limit 1", "keys", "facts.submissions: 2 rows"),
        ("insert into core.current_ranks from core.current_ranks limit 1", "keys", "leaderboard: 2 rows"),
    ],
    "bodies": [
        changed_manifest(RUNS[0], "replace(canonical, 'passed', 'failed')", "its body recomputes to"),
        changed_manifest(RUNS[1], "' ' || canonical", "canonical text"),
        changed_manifest(RUNS[2], """'{"a":1}'""", "not a manifest"),
        (
            """update facts.manifests set metadata = '{"name":"Not A Name"}' where kind = 'BenchmarkProtocol'""",
            "manifests",
            "not a valid BenchmarkProtocol",
        ),
    ],
    "a body that is not JSON": [changed_manifest(RUNS[0], "'{'", "could not run")],
    "lost manifests and a read": [
        lost_manifests("OperationSpec"),
        lost_manifests("BenchmarkProtocol"),
        lost_manifests("ExecutionEnvironment"),
        ("delete from facts.reads where read_id = 0", "provenance", "names read 0"),
    ],
    "lost manifests that refer to others": [lost_manifests("WorkloadSuite"), lost_manifests("ImplementationRevision")],
    "runs": [
        (f"update facts.runs set operation_digest = {RUNS[0]}", "submission digests", "not the one in its suite"),
        (f"update facts.runs set comparison_key = 'x' where run_digest = {RUNS[0]}", "comparison keys", "x recomputes"),
        (f"delete from facts.manifests where digest = {RUNS[1]}", "submission digests", "not a known BenchmarkRun"),
        (f"delete from facts.runs where run_digest = {RUNS[2]}", "submission digests", "no run digest"),
    ],
    "another's run": [(f"update facts.runs set run_digest = {RUNS[0]}", "submission digests", "not those in its run")],
}


@pytest.mark.parametrize("group", WRONG_ROWS)
def test_wrong_rows(filled, group):
    with duckdb.connect(private_copy_of(filled)) as connection:
        for change, _, _ in WRONG_ROWS[group]:
            connection.execute(change)
    faults = found(filled)
    for _, check, text in WRONG_ROWS[group]:
        assert text in faults[check]


@pytest.mark.slow
def test_differences_from_the_source_are_listed_and_exit_0(filled, stand_in, upstream):
    def without_the_leader(request):
        if request.path not in ("/leaderboard/kernel/1/B200", "/leaderboard/collection/2/B200"):
            return None
        reply = stand_in.answer(request)
        rankings = [row for row in json.loads(reply.body)["data"]["rankings"] if row["rank"] != 1]
        return edited(reply, rankings=rankings)

    leader = filled.value(
        """select submission_id from leaderboard inner join definitions using (definition)
        where (definition_id, stack_version, rank) = (1, 'v1.1', 1)"""
    )
    stand_in.intercept = without_the_leader
    filled("ingest", "--full")
    differences = found(filled, "difference")
    assert "rank 1, published none" in differences["leaderboard ranks"]
    assert "published none" in differences["standings"]
    assert "left out" not in differences

    upstream.window = 1  # Now only the board covers the leader.
    upstream.submit(1, 9, status="FAILED")
    filled("ingest", "--full")
    assert f"submission {leader}: it is eligible" in found(filled, "difference")["left out"]


def test_a_board_with_our_order_and_another_score_is_listed(filled, stand_in):
    def with_a_higher_top_score(request):
        if request.path != "/leaderboard/kernel/1/B200":
            return None
        reply = stand_in.answer(request)
        rankings = json.loads(reply.body)["data"]["rankings"]
        return edited(reply, rankings=[row | {"sol_score": 0.99} if row["rank"] == 1 else row for row in rankings])

    stand_in.intercept = with_a_higher_top_score
    filled("ingest", "--full")
    lines = found(filled, "difference")["leaderboard ranks"].splitlines()
    assert len(lines) == 2 and all("rank 1, published 1; score" in line and "0.990000" in line for line in lines)


def test_a_republisher_that_disagrees_is_a_difference(filled, tmp_path):
    [(submission_id, definition)] = filled.query("select submission_id, definition from leaderboard limit 1")
    (tmp_path / "page.txt").write_text(page_text(SyntheticRun(submission_id, kernel=definition)), encoding="utf-8")
    filled("load", tmp_path / "page.txt")
    assert f"submission {submission_id}: latency_ms is" in found(filled, "difference")["disagreements"]


def test_a_long_list_is_summed_up_for_people():
    many = [Finding("scores", "difference", f"submission {n}") for n in range(300)]
    *first, rest, other = summed_up([*many, Finding("left out", "ok")])
    assert (first, rest.subject, other.check) == (many[:10], "and 290 more", "left out")
