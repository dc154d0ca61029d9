import pytest

from pipeline.demo.server import StandIn
from pipeline.demo.synthetic import generate
from tests.support.cli import Cli
from tests.support.documents import REAL_DATA, SKIPS_REAL_DATA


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


@pytest.fixture(scope="session")
def demo_warehouse(tmp_path_factory):
    """A warehouse of the demo's synthetic data, shared by tests that only read."""
    with StandIn(generate()).serving() as url:
        cli = Cli(tmp_path_factory.mktemp("synthetic") / "data", {"PIPELINE_BASE_URL": url})
        cli("ingest")
    return cli


@pytest.fixture(scope="session")
def real_warehouse(tmp_path_factory):
    """A warehouse of the real snapshot, shared by tests that only read."""
    if SKIPS_REAL_DATA:
        pytest.skip("the real data is not beside this checkout, in ../shared")
    cli = Cli(tmp_path_factory.mktemp("real") / "data")
    cli("load", REAL_DATA / "snapshot")
    return cli
