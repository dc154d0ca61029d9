"""Each test edits a copy of the source, as a later version might, and runs that on an existing data directory."""

import json
import shutil
import subprocess
import sys

import pytest

from pipeline.demo.server import StandIn
from pipeline.demo.synthetic import generate
from tests.support.cli import CHECKOUT, Cli
from tests.support.operations import fill, packs_of, start_from
from tests.support.prebuilt import prebuilt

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


def test_added_columns_one_more_field_and_a_changed_manifest_rule(cli, upstream, version):
    """Each of these changes the code that makes facts, so one replay of the archive shows them all."""
    keys = "select distinct comparison_key from submissions where comparison_key is not null"
    versions = "select count(*) from submission_history"
    old_keys, old_versions = set(cli.query(keys)), cli.value(versions)
    # Columns that nothing fills.
    version.edit("warehouse/sql/facts.sql", "facts.drift (", "facts.drift (colour varchar, ")
    version.edit("warehouse/sql/facts.sql", "facts.reads (", "facts.reads (colour varchar, ")
    # A field of the API that is now kept.
    version.edit("schemas/api.py", "    worker_id:", "    kernel_title: Text | None = None\n    worker_id:")
    version.edit("pipeline/normalize/rows.py", '"type": row.type,', '"type": row.type, "label": row.kernel_title,')
    version.edit("warehouse/sql/facts.sql", "facts.submissions (", "facts.submissions (label varchar, ")
    # A manifest rule.
    version.edit("pipeline/normalize/run_manifests.py", "harness_reported", "another_timer")

    version.run_two_jobs(upstream)

    assert cli.query("select distinct colour from facts.reads") == [(None,)]
    assert cli.value(versions) == old_versions + 1
    assert cli.value("select bool_and(label = kernel_name) from facts.submissions")
    assert len(new_keys := set(cli.query(keys))) == len(old_keys) and new_keys.isdisjoint(old_keys)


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


LEADER = "select user_id, is_complete from leaderboard where published_sol_score = 0.99 order by rank limit 1"


@prebuilt
def wrongly_ranked(folder):
    """Users 31 and 32 tie, and the last job was run by a version in which the older result wins a tie."""
    upstream = generate(seed=1, kernels=4, users=8, submissions=120)
    with StandIn(upstream).serving() as url:
        cli = Cli(folder / "data", {"PIPELINE_BASE_URL": url})
        cli("ingest")
        for user_id in (31, 32):
            upstream.submit(1, user_id, sol_score=0.99, speedup=user_id)
        broken = NextVersion(folder / "broken-version", cli)
        broken.edit("warehouse/sql/macros/rank_order.sql", "submitted_at::timestamp", "-epoch(submitted_at::timestamp)")
        broken.run("ingest")
    return cli, upstream


def test_the_audit_marks_a_broken_rule(wrongly_ranked):
    cli, _ = wrongly_ranked
    assert cli.query(LEADER) == [(31, False)]
    assert cli.query("select incomplete_reason from coverage where not is_complete") == [("disputed",)]
    assert cli.query("select distinct collection from standings where not is_complete order by 1") == [
        ("all",),
        ("l1",),
    ]


@pytest.mark.parametrize("commands", [["rebuild"], ["ingest"], ["refresh", "ingest"]], ids=" then ".join)
def test_the_upgrade_that_mends_a_broken_rule_announces_corrections(cli, wrongly_ranked, commands):
    start, upstream = wrongly_ranked
    start_from(cli, start)
    cursor = cli.value("select max(cursor) from feed")
    with StandIn(upstream).serving() as url:
        cli.env["PIPELINE_BASE_URL"] = url
        for command in commands:
            cli(command)
    assert cli.query(LEADER) == [(32, True)]
    announced = "select distinct user_id, cause, caused_by_user_id from feed where cursor > ? order by 1"
    assert cli.query(announced, cursor) == [(31, "correction", None), (32, "correction", None)]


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
