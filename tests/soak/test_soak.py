import pytest

from tests.soak.run import Soak


@pytest.mark.usefixtures("no_backoff")
@pytest.mark.slow
def test_each_fault_once(cli):
    soak = Soak(cli, seed=0)
    soak.run(ticks=0, clean_ticks_per_fault=0)
    assert soak.counts["ticks after which a board was wrong"] > 0, "the faults never put the monitor to the test"
