import pytest

from tests.support.sharing import hostile_warehouse


@pytest.fixture(scope="session")
def demo_site(demo_warehouse, tmp_path_factory):
    out = tmp_path_factory.mktemp("demo-site")
    demo_warehouse("report", "--out", out)
    return out


@pytest.fixture(scope="session")
def hostile_site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hostile-site")
    hostile_warehouse(folder / "data")("report", "--out", folder / "site")
    return folder / "site"
