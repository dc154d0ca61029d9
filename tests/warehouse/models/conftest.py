import pytest

from tests.warehouse.models.harness import Harness


@pytest.fixture(scope="session")
def harness():
    harness = Harness()
    with harness.connection:
        yield harness


@pytest.fixture
def check(harness):
    return harness.check


@pytest.fixture
def call(harness):
    return harness.call
