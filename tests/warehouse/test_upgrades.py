"""Each test edits a copy of the source, as a later version might, and runs that on an existing data directory."""

import json
import shutil
import subprocess
import sys

import pytest

from tests.support.cli import CHECKOUT
from tests.support.operations import data_of, fill, packs_of

pytestmark = pytest.mark.slow

# One process for all commands saves importing the edited copy again and again.
RUN = """
import sys
from pipeline.cli.app import main
for line in sys.argv[1:]:
    try:
        main(line.split())
    except SystemExit as stop:
        assert not stop.code, line
"""

MIRROR = """
from schemas.api import Submission
from schemas.validation import validate
from sources.source import Source

HOME = "https://mirror.invalid"

class Mirror:
    name, authority = "mirror", 1
    source = Source("mirror", "Synthetic Mirror", "Mirror", "Nobody", HOME, HOME + "/{submission_id}", True)

    def recognises(self, document):
        return "mirrored" in document.head

    def parse(self, document):
        return (validate(Submission, item.value["mirrored"]) for item in document.items())
"""


class NextVersion:
    def __init__(self, root, cli):
        self.root, self._cli = root, cli
        for package in ("pipeline", "schemas", "sources", "warehouse"):
            shutil.copytree(CHECKOUT / package, root / package)

    def edit(self, name, old, new):
        text = (self.root / name).read_text(encoding="utf-8")
        assert text.count(old) == 1
        (self.root / name).write_text(text.replace(old, new), encoding="utf-8")

    def run(self, *commands):
        environment = self._cli.environment() | {"PYTHONPATH": str(self.root)}
        done = subprocess.run(
            [sys.executable, "-c", RUN, *commands], env=environment, cwd=self.root, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def run_two_jobs(self, upstream):
        """The first finds nothing new upstream, and the second finds one row."""
        assert "Submissions: 0 new, 0 changed, 0 quarantined" in self.run("ingest --full")
        upstream.submit(1, 1)
        said = self.run("ingest --full", "verify", "ingest")
        assert "Submissions: 1 new, 0 changed, 0 quarantined" in said and "No news" in said


@pytest.fixture
def version(cli, stand_in, tmp_path):
    fill(cli, stand_in)
    return NextVersion(tmp_path / "next-version", cli)


def test_an_added_column(cli, upstream, version):
    version.edit("warehouse/sql/facts.sql", "facts.drift (", "facts.drift (colour varchar, ")
    version.edit("warehouse/sql/facts.sql", "facts.reads (", "facts.reads (colour varchar, ")
    version.run_two_jobs(upstream)
    assert cli.query("select distinct colour from facts.reads") == [(None,)]


def test_a_changed_manifest_rule(cli, upstream, version):
    keys = "select distinct comparison_key from submissions where comparison_key is not null"
    old = set(cli.query(keys))
    version.edit("pipeline/normalize/run_manifests.py", "harness_reported", "another_timer")
    version.run_two_jobs(upstream)
    assert len(new := set(cli.query(keys))) == len(old) and new.isdisjoint(old)


def test_one_more_field_kept(cli, upstream, version):
    before = data_of(cli)["submission_history"]
    version.edit("schemas/api.py", "    worker_id:", "    kernel_title: Text | None = None\n    worker_id:")
    version.edit("pipeline/normalize/rows.py", '"type": row.type,', '"type": row.type, "label": row.kernel_title,')
    version.edit("warehouse/sql/facts.sql", "facts.submissions (", "facts.submissions (label varchar, ")
    version.run_two_jobs(upstream)
    assert len(data_of(cli)["submission_history"]) == len(before) + 1
    assert cli.value("select bool_and(label = kernel_name) from facts.submissions")


def test_a_deleted_macro(cli, upstream, version):
    macros = "select count(*) from duckdb_functions() where function_name = 'headroom'"
    assert cli.value(macros) == 1
    (version.root / "warehouse/sql/macros/headroom.sql").unlink()
    version.run_two_jobs(upstream)
    assert cli.value(macros) == 0


def test_other_models_keep_the_facts_and_read_no_old_pack(cli, upstream, version):
    cli("ingest", "--full")  # Logs reads without news, of documents that lie in the old pack.
    for pack in packs_of(cli):
        pack.write_bytes(b"")
    version.edit("warehouse/sql/views/notes.sql", "-- Grain:", "-- With more words.\n-- Grain:")
    version.edit("warehouse/feed/kinds.py", " took the record on ", " now leads on ")
    upstream.submit(1, 31, speedup=500)
    assert "now leads on" in version.run("board 1", "ingest", "feed --format csv")
    assert "With more words." in cli.value("select comment from duckdb_views() where view_name = 'notes'")


@pytest.mark.parametrize("commands", [["rebuild"], ["ingest"], ["refresh", "ingest"]], ids=" then ".join)
def test_the_audit_marks_a_broken_rule_and_the_upgrade_that_mends_it_tells_corrections(
    cli, upstream, version, commands
):
    for user_id in (31, 32):
        upstream.submit(1, user_id, sol_score=0.99, speedup=user_id)
    # The older result wins a tie.
    version.edit("warehouse/sql/macros/rank_order.sql", "submitted_at::timestamp", "-epoch(submitted_at::timestamp)")
    version.run("ingest")
    leader = "select user_id, is_complete from leaderboard where published_sol_score = 0.99 order by rank limit 1"
    assert cli.query(leader) == [(31, False)]
    assert cli.query("select incomplete_reason from coverage where not is_complete") == [("disputed",)]
    assert cli.query("select distinct collection from standings where not is_complete order by 1") == [
        ("all",),
        ("l1",),
    ]

    cursor = cli.value("select max(cursor) from feed")
    for command in commands:
        cli(command)
    assert cli.query(leader) == [(32, True)]
    told = "select distinct user_id, cause, caused_by_user_id from feed where cursor > ? order by 1"
    assert cli.query(told, cursor) == [(31, "correction", None), (32, "correction", None)]


def test_a_new_kind_of_event_and_a_new_source_each_take_one_entry_in_a_list(cli, upstream, version):
    version.edit(
        "warehouse/feed/kinds.py",
        '        Kind("rename"',
        '        Kind("ping", "ping", 1, "\'Ping.\'"),\n        Kind("rename"',
    )
    (version.root / "warehouse/feed/sql/kinds/ping.sql").write_text("select 1 as user_id")
    (version.root / "sources/mirror.py").write_text(MIRROR)
    version.edit(
        "sources/registry.py", "from sources.protocol", "from sources.mirror import Mirror\nfrom sources.protocol"
    )
    version.edit("sources/registry.py", "= (CatalogExport(),", "= (Mirror(), CatalogExport(),")
    row = upstream.submit(1, 31, speedup=9)
    (version.root / "row.json").write_text(json.dumps({"mirrored": row}))
    cli.env["PIPELINE_WEBHOOK_URL"] = cli.env["PIPELINE_BASE_URL"]
    said = version.run(
        "notify", "load row.json", f"show {row['id']}", f"show {row['id']} --cite", "feed", "notify --dry-run"
    )
    assert "via Synthetic Mirror" in " ".join(said.split()) and "Ping." in said and "1 ping" in said
