"""Freeze a small synthetic data directory in the current format: `python -m tests.warehouse.formats.freeze`.

Run it once for each new format. An existing one stands for what users have on disk, and is never written again.
"""

import json
import tarfile
import tempfile
from datetime import datetime
from pathlib import Path
from unittest import mock

from pipeline.demo.server import Reply, StandIn
from pipeline.demo.synthetic import generate
from tests.support.cli import Cli
from tests.support.kernelindex import SyntheticRun, export_zst, page_text
from tests.support.webhook import listening
from warehouse.archive.format import FORMAT_VERSION

# The views that restate facts. The others follow from them, and may be corrected.
VIEWS = """cases case_history case_results definitions drift feed leaderboard manifests notes provenance quarantine
    submission_history submissions user_names"""


def rows_of(cli, view, columns="*"):
    query = f"select {columns} from {view} order by all"
    return cli("sql", query, "--format", "json").rows


def fill(cli):
    """Give every fact table some rows. Files come by URL, so that no local path is frozen."""
    upstream = generate(kernels=2, users=4, submissions=24)
    upstream.tokens["synthetic-token"] = 1
    files = {
        "/export": export_zst([SyntheticRun(901)]),
        "/page": page_text(SyntheticRun(902)).encode(),
        "/kernel": json.dumps(upstream.kernels[1]).encode(),
    }
    server = StandIn(upstream, lambda request: Reply(body=files[request.path]) if request.path in files else None)
    with server.serving() as url:
        cli.env |= {"PIPELINE_BASE_URL": url, "SOL_EXECBENCH_TOKEN": "synthetic-token"}
        cli("load", f"{url}/export", f"{url}/page")
        cli("load", f"{url}/kernel", "--as-of", "2026-07-05")
        cli("ingest")
        upstream.rename(2, "synthetic-renamed")
        upstream.disqualify(upstream.rows[1][3], datetime(2026, 11, 21))
        upstream.kernels[1]["workloads"][0]["sol_ms"] /= 2
        del upstream.rows[2][5]
        upstream.submit(1, 3, datetime(2026, 11, 22), latency_ms="slow")
        upstream.submit(2, 3, datetime(2026, 11, 22), unheard_of=True)
        cli("ingest", "--full", expect=3)
        other = cli.sibling("other")
        other("ingest", "--kernel", 2)
        cli("merge", other.data_dir)
    cli("note", 901, "--kind", "reproduced", "A synthetic note")
    with listening(cli):
        cli("notify")


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    # With a fingerprint of its own, it stands for an earlier version even while the code is the same.
    with tempfile.TemporaryDirectory() as folder, mock.patch("pipeline.release.fingerprint._PARTS", {}):
        frozen = Cli(Path(folder) / "data")
        with mock.patch("warehouse.archive.segments.SEGMENT_BYTES", 1500):  # So that each log has several files.
            fill(frozen)
        for release in (frozen.data_dir / "releases").iterdir():
            if release != (frozen.data_dir / "warehouse.duckdb").resolve():
                release.unlink()
        Path(folder, "rows.json").write_text(json.dumps({view: rows_of(frozen, view) for view in VIEWS.split()}))
        with tarfile.open(Path(__file__).with_name(f"format-{FORMAT_VERSION}.tar.xz"), "x:xz", preset=9) as archive:
            for name in ("data", "rows.json"):
                archive.add(Path(folder, name), name, filter=anonymous)
