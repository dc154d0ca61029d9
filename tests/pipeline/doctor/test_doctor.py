"""The whole command. Each run builds a warehouse, so one run shows several things."""

import csv
import json
import ssl
import time
from dataclasses import replace
from email.utils import formatdate
from types import SimpleNamespace
from unittest import mock

import pytest

from pipeline.demo.server import Reply, StandIn
from pipeline.demo.synthetic import generate
from pipeline.demo.totals import board_speedup
from tests.support.cli import Cli
from tests.support.fetching import facts, fetch, fetched_ids
from tests.support.prebuilt import prebuilt

CHECKS = ["connection", "clock", "fields", "listing limit", "date filter", "ranks", "speedup", "scores", "token"]
CHECKS += ["data directory"]
CODE = "def run(x):\n    return synthetic_source_code(x)"


def findings(cli, *arguments, expect=0):
    rows = cli("doctor", "--format", "json", *arguments, expect=expect).rows
    assert [row["check"] for row in rows] == CHECKS
    return {row["check"]: f"{row['result']}: {row['detail']}" for row in rows}


def dated(stand_in, offset_s=0):
    return lambda request: replace(stand_in.answer(request), headers={"date": formatdate(time.time() + offset_s)})


def results(upstream):
    return [row for row in upstream.all_rows() if row["is_correct"]]


@prebuilt
def saved(folder):
    """A run with every kind of secret, against a server that lists a private row to anybody."""
    upstream = generate(seed=1, kernels=3, users=8, submissions=90)
    upstream.tokens["synthetic-token"] = 3
    upstream.kernels[1] |= {"baseline": CODE, "reference": CODE, "solution": {"code": "synthetic_source_code()"}}
    upstream.kernels[2]["workloads"][0]["tuned"] = CODE
    upstream.kernels[3]["inputs"]["reference"] = {"shape": None, "dtype": "float32"}
    upstream.submit(1, 3, submission_mode="private", worker_id="synthetic-private-worker")
    upstream.submit(2, 4, submission_mode="draft", worker_id="synthetic-private-worker")
    server = StandIn(upstream)
    server.intercept = dated(server)
    with server.serving() as url:
        secrets = {"PIPELINE_BASE_URL": url.replace("//", "//me:hunter2@"), "SOL_EXECBENCH_TOKEN": "synthetic-token"}
        cli = Cli(folder / "data", secrets)
        found = findings(cli, "--save", folder / "new" / "saved")
        requests = len(server.requests)
        fetch(live := Cli(folder / "live", {"PIPELINE_BASE_URL": url}), "ingest")
    return SimpleNamespace(
        cli=cli, live=live, found=found, folder=folder / "new" / "saved", upstream=upstream, url=url, requests=requests
    )


def test_where_our_assumptions_hold_it_says_so_and_leaves_no_data_directory(saved):
    found = dict(saved.found)
    assert found.pop("fields").startswith("warning: New fields: Kernel.solution, Workload.tuned.")
    assert "will be created" in found.pop("data directory")  # Its result depends on the free space.
    assert {check: text for check, text in found.items() if not text.startswith("ok")} == {}
    assert saved.requests <= 25
    assert not saved.cli.data_dir.exists()


def test_what_is_saved_holds_only_what_anybody_could_have_read(saved):
    text = "".join(path.read_text() for path in saved.folder.iterdir())
    secrets = ["synthetic-token", "hunter2", "example.invalid", "workload_axes", "(id 3)", "synthetic-private-worker"]
    secrets += ["synthetic_source_code", str(saved.folder.parents[1]), saved.url.removeprefix("http://")]
    assert [secret for secret in secrets if secret in text] == []
    kept = json.loads((saved.folder / "doctor-findings.json").read_text())["findings"]
    assert [(row["check"], row["result"]) for row in kept] == [(k, v.partition(":")[0]) for k, v in saved.found.items()]


def test_load_reads_what_is_saved_as_an_ingest_would_have_read_it(cli, saved):
    assert "1 loaded, 0 loaded before, 1 skipped as unrelated, 0 failed" in fetch(cli, "load", saved.folder).out
    public = sorted(row["id"] for row in saved.upstream.all_rows() if row["submission_mode"] == "release")
    assert fetched_ids(cli) == public
    assert facts(cli, "select distinct origin from facts.reads") == [("dated",)]
    digests = "select digest from facts.manifests order by 1"
    assert facts(cli, digests) == facts(saved.live, digests) != []


def test_a_geometric_speedup_a_wrong_clock_and_a_bad_row_are_warnings(cli, stand_in, upstream):
    for row in results(upstream):
        row["avg_speedup"] = board_speedup(upstream.kernels[row["kernel_id"]], row["latency_ms"])
    for key in upstream.kernels:
        upstream.submit(key, 1, status="FAILED", latency_ms="slow")
    stand_in.intercept = dated(stand_in, offset_s=-3630)
    found = findings(cli)
    assert found["speedup"].startswith("warning") and "is the geometric mean" in found["speedup"]
    assert found["clock"].startswith("warning: This machine's clock is 1:0") and "ahead of" in found["clock"]
    assert found["fields"].startswith("warning: 3 rows could not be read (latency_ms")
    assert found["scores"].startswith("ok")
    assert found["token"].startswith("unknown")


def test_a_renamed_field_and_another_ranking_rule_are_faults(cli, stand_in, upstream):
    def changed(request):
        reply = stand_in.answer(request)
        data = json.loads(reply.body)["data"]
        if request.path.startswith("/leaderboard/kernel"):
            for rank, row in enumerate(sorted((r for r in data["rankings"] if r["rank"]), key=lambda r: r["user_id"])):
                row["rank"] = rank + 1
        if request.path == "/kernels":
            for kernel in data["kernels"]:
                kernel["labels"] = kernel.pop("tags")
        return Reply.of({"data": data})

    for row in results(upstream):
        row["avg_speedup"] /= 2
    stand_in.intercept = changed
    found = findings(cli, expect=1)
    assert found["fields"].startswith("fault: KernelSummary.tags is missing or null. New fields: KernelSummary.labels")
    assert found["ranks"].startswith("fault") and "belongs above" in found["ranks"]
    assert found["speedup"].startswith("warning") and "under the geometric mean" in found["speedup"]
    assert found["scores"].startswith("warning") and "cannot come from their latency" in found["scores"]
    assert found["clock"].startswith("unknown")


def test_rows_that_cannot_be_read_are_a_fault_and_prove_nothing_else(cli, stand_in):
    stand_in.intercept = lambda request: Reply(body=stand_in.answer(request).body.replace(b'"username"', b'"handle"'))
    found = findings(cli, expect=1)
    assert found["fields"].startswith("fault") and "username: Field required" in found["fields"]
    assert {found[check].partition(":")[0] for check in ("date filter", "ranks", "speedup", "scores")} == {"unknown"}


@pytest.mark.parametrize("format", ["table", "csv", "markdown"])
def test_a_dead_port_is_a_fault_in_every_format(cli, dead_url, clock, tmp_path, format):
    result = cli("doctor", "--base-url", dead_url, "--format", format, "--save", tmp_path / "saved", expect=1)
    lines = result.out.splitlines()
    [line] = (line for line in lines if "connection" in line[:15])
    assert "fault" in line and "Connection refused" in line
    assert result.logs[-1]["event"] == "faults in: connection"
    assert format != "csv" or [row["check"] for row in csv.DictReader(lines)] == CHECKS
    assert dead_url not in (tmp_path / "saved" / "doctor-findings.json").read_text()


def test_a_bad_certificate_is_named_but_its_host_is_not_saved(cli, stand_in, clock, tmp_path):
    error = ssl.SSLCertVerificationError(1, "certificate is not valid for '127.0.0.1'")
    url = cli.env["PIPELINE_BASE_URL"].replace("http", "https")
    with mock.patch("truststore.SSLContext.wrap_socket", side_effect=error):
        found = findings(cli, "--base-url", url, "--retries", 0, "--save", tmp_path / "saved", expect=1)
    assert found["connection"].startswith("fault") and "set SSL_CERT_FILE" in found["connection"]
    text = (tmp_path / "saved" / "doctor-findings.json").read_text()
    assert "not valid for its host" in text and "127.0.0.1" not in text


def test_a_folder_that_cannot_be_made_costs_no_request(cli, stand_in, tmp_path):
    (tmp_path / "file").touch()
    assert str(tmp_path / "file") in cli("doctor", "--save", tmp_path / "file", expect=1).err
    assert stand_in.requests == []
