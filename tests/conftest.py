from contextlib import contextmanager
from functools import cache
from unittest import mock

import jinja2
import pytest
import tenacity
import typer.main

from pipeline.demo.server import StandIn
from pipeline.demo.synthetic import generate
from tests.support.cli import Cli
from tests.support.documents import REAL_DATA, SKIPS_REAL_DATA
from tests.support.prebuilt import prebuilt
from warehouse.models import build_models
from warehouse.releases.draft import open_draft
from warehouse.releases.settings import OFFLINE


@pytest.fixture(scope="session", autouse=True)
def compiled_once():
    """Each command in this process would build the command line's parser anew, and each report its templates."""
    compile_template, templates = jinja2.Environment.compile, {}

    def compile_once(environment, source, name=None, filename=None):
        if (source, name) not in templates:
            templates[source, name] = compile_template(environment, source, name, filename)
        return templates[source, name]

    with (
        mock.patch("typer.main.get_command", cache(typer.main.get_command)),
        mock.patch("jinja2.Environment.compile", compile_once),
    ):
        yield


@pytest.fixture(scope="session", autouse=True)
def no_flushes():
    """A flush matters only if the machine stops. Spawned commands still flush."""
    with mock.patch("os.fsync", lambda _: None):
        yield


@prebuilt
def empty_warehouse(folder):
    with open_draft(folder / "empty.duckdb") as connection:
        build_models(connection)
    return folder / "empty.duckdb"


@pytest.fixture
def quick_builds(empty_warehouse):
    """A build from nothing starts from an empty warehouse that has its views already, and DuckDB has one thread.

    That halves the cost of a small one. The `prebuilt` fixtures and spawned commands are built without it.
    """

    @contextmanager
    def open_quick_draft(path, base, *, keep_views):
        with open_draft(path, base or empty_warehouse, keep_views=keep_views or not base) as connection:
            yield connection

    with mock.patch("pipeline.release.build.open_draft", open_quick_draft), mock.patch.dict(OFFLINE, threads=1):
        yield


@pytest.fixture
def no_backoff(monkeypatch):
    """A failed request is tried again at once."""
    for wait in (tenacity.wait_exponential, tenacity.wait_random_exponential):
        monkeypatch.setattr(wait, "__call__", lambda *_: 0)


@pytest.fixture
def cli(tmp_path, quick_builds, no_backoff):
    return Cli(tmp_path / "data")


@pytest.fixture
def upstream():
    """A small synthetic leaderboard, which a test may change between jobs."""
    return generate(seed=1, kernels=4, users=8, submissions=120)


@pytest.fixture
def stand_in(upstream, cli):
    """Serves `upstream`, and points `cli` at it."""
    server = StandIn(upstream)
    with server.serving() as url:
        cli.env["PIPELINE_BASE_URL"] = url
        yield server


@prebuilt
def demo_warehouse(folder):
    """A warehouse of the demo's synthetic data, shared by tests that only read."""
    with StandIn(generate()).serving() as url:
        cli = Cli(folder / "data", {"PIPELINE_BASE_URL": url})
        cli("ingest")
    return cli


def loaded_with_real(folder, name):
    if SKIPS_REAL_DATA:
        pytest.skip("the real data is not beside this checkout, in ../shared")
    cli = Cli(folder / "data")
    cli("load", REAL_DATA / name)
    return cli


@prebuilt
def real_warehouse(folder):
    """A warehouse of the real snapshot, shared by tests that only read."""
    return loaded_with_real(folder, "snapshot")


@prebuilt
def pages_alone(folder):
    """The same of the real run pages."""
    return loaded_with_real(folder, "run-pages")


@prebuilt
def export_alone(folder):
    """The same of KernelIndex's real export."""
    return loaded_with_real(folder, "kernelindex")
