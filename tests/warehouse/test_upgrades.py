"""Each test edits a copy of the source, as a later version might, and runs that on an existing data directory."""

import shutil
import subprocess
import sys

import pytest

from tests.support.cli import CHECKOUT
from tests.support.operations import data_of, fill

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
