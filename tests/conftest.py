from functools import cache
from unittest import mock

import pytest
import typer.main

from pipeline.demo.server import StandIn
from pipeline.demo.synthetic import generate
from tests.support.cli import Cli
from tests.support.documents import REAL_DATA, SKIPS_REAL_DATA
from tests.support.prebuilt import prebuilt


@pytest.fixture(scope="session", autouse=True)
def parser_built_once():
    """Typer would build it anew for each of the thousands of commands that run in this process."""
    with mock.patch("typer.main.get_command", cache(typer.main.get_command)):
        yield


@pytest.fixture
def cli(tmp_path):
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


@prebuilt
def real_warehouse(folder):
    """A warehouse of the real snapshot, shared by tests that only read."""
    if SKIPS_REAL_DATA:
        pytest.skip("the real data is not beside this checkout, in ../shared")
    cli = Cli(folder / "data")
    cli("load", REAL_DATA / "snapshot")
    return cli
