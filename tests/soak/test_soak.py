import pytest

from tests.soak.run import Soak

pytestmark = pytest.mark.slow


def test_each_fault_once(cli):
    soak = Soak(cli, seed=0, limit="window")
    soak.run(ticks=0, clean_ticks_per_fault=0)
    assert soak.counts["ticks after which the monitor failed"] > 0, "the faults never put the monitor to the test"


@pytest.mark.parametrize(("seed", "limit"), [(1, "window"), (2, "cap")])
def test_after_ordinary_events_what_is_called_complete_is_right(cli, seed, limit):
    soak = Soak(cli, seed, limit)
    soak.run_ordinary(rounds=1)
    checked = soak.model.checked
    assert min(checked[f"{what} called complete"] for what in ("boards", "standings", "past boards")) > 50, checked
