"""Drive the real command line against one data directory."""

import io
import json
import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from unittest import mock

import duckdb

from pipeline.cli.app import main
from warehouse.checksums import file_sha256
from warehouse.quoting import path_literal

CHECKOUT = Path(__file__).resolve().parents[2]

# Read times, file names and job ids: what two warehouses with the same history may differ in.
READ_COLUMNS = {"valid_from", "valid_to", "read_at", "first_read_at", "left_out_since", "location", "document"}
READ_COLUMNS |= {"complete_since", "record_age_days"}
# These tell how a warehouse came by its data.
LOG_VIEWS = ("about", "ingest_runs", "documents", "feed")


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def logs(self):
        return [json.loads(line) for line in self.err.splitlines()]

    @property
    def notices(self):
        """The log without the line that ends a job."""
        return [line for line in self.logs if line["event"] != "job ended"]

    @property
    def rows(self):
        return json.loads(self.out)


@dataclass
class Cli:
    data_dir: Path
    env: dict = field(default_factory=dict)

    def __call__(self, *arguments, expect=0):
        """Run a command in this process, which saves the imports, and check its exit code unless `expect` is None."""
        out, err, code = io.StringIO(), io.StringIO(), 0
        with mock.patch.dict(os.environ, self.environment(), clear=True), redirect_stdout(out), redirect_stderr(err):
            try:
                with _releases_kept_open():
                    main([str(argument) for argument in arguments])
            except SystemExit as stop:
                code = stop.code
        result = Result(code, out.getvalue(), err.getvalue())
        assert expect in (None, code), result
        return result

    def spawn(self, *arguments, **options):
        """Start a command as a process of its own."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        command = [sys.executable, "-m", "pipeline", *map(str, arguments)]
        return subprocess.Popen(command, env=self.environment(), **options)

    def environment(self):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PIPELINE_", "SOL_"))}
        ours = {
            "PYTHONPATH": str(CHECKOUT),
            "PIPELINE_DATA_DIR": str(self.data_dir),
            # Not URLs, so a test that starts no server cannot fall back on a live service.
            "PIPELINE_BASE_URL": "no-server",
            "PIPELINE_KERNELINDEX_URL": "no-server",
            "PIPELINE_RATE": "0",
            "PIPELINE_RETRIES": "2",
        }
        return inherited | ours | self.env

    def sibling(self, name):
        """The same settings with another data directory."""
        return Cli(self.data_dir.with_name(name), dict(self.env))

    def connect(self):
        """Open the warehouse as an analyst does."""
        return duckdb.connect((self.data_dir / "warehouse.duckdb").resolve(), read_only=True)

    @contextmanager
    def attached(self):
        """The same in a third of the time, through a DuckDB that is already running."""
        release = (self.data_dir / "warehouse.duckdb").resolve()
        with _running_duckdb().cursor() as connection:
            connection.execute(f"attach {path_literal(release)} as w (read_only)")
            try:
                yield connection.execute("use w")
            finally:
                connection.execute("use memory; detach w")

    def query(self, sql, *parameters):
        with self.attached() as connection:
            return connection.execute(sql, parameters).fetchall()

    def value(self, sql, *parameters):
        [(value,)] = self.query(sql, *parameters)
        return value

    def view_digests(self, without=()):
        """For comparing warehouses whose views are too long to fetch."""
        with self.attached() as connection:
            digest = "select count(*), sum(hash(each)) from (select {} from {}) as each"
            return {
                name: connection.execute(digest.format(_columns(without), name)).fetchall()
                for name in _data_views(connection)
            }

    def views(self, *names, without=()):
        """The rows of these views, or else of every data view, in a fixed order and without the named columns."""
        release = _Release(file_sha256(self.data_dir / "warehouse.duckdb"), self)
        return {name: list(rows) for name, rows in _read_views(release, names, tuple(sorted(without))).items()}


@contextmanager
def _releases_kept_open():
    """A job opens the last release several times. While one connection to it stays open, the others cost nothing."""
    connect = duckdb.connect

    def connect_and_keep(*arguments, **options):
        connection = connect(*arguments, **options)
        if options.get("read_only"):
            kept.enter_context(connect(*arguments, **options))
        return connection

    with ExitStack() as kept, mock.patch("duckdb.connect", connect_and_keep):
        yield


@cache
def _running_duckdb():
    return duckdb.connect(config={"threads": 1})


@dataclass(frozen=True)
class _Release:
    sha256: str
    cli: Cli = field(compare=False)


@lru_cache(maxsize=8)
def _read_views(release, names, without):
    """Reading every view is slow, and many tests start from the same bytes or leave them as they are."""
    with release.cli.attached() as connection:
        return {
            name: sorted(connection.execute(f"select {_columns(without)} from {name}").fetchall(), key=repr)
            for name in names or _data_views(connection)
        }


def _data_views(connection):
    names = connection.execute("select view_name from duckdb_views() where not internal").fetchall()
    return [name for (name,) in names if name not in LOG_VIEWS]


def _columns(without):
    return f"columns(lambda name: name not in {list(without)})"
