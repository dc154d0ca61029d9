"""Things that are slow to make, and so are made once in a run, by whichever worker needs them first."""

import inspect
import os
import pickle
import shutil
import zlib

import pytest
from filelock import FileLock


def once(base_temp, name, make):
    """What `make(folder)` returns, given an empty folder. Each worker gets a copy of the value, but the same folder."""
    root = (base_temp.parent if "PYTEST_XDIST_WORKER" in os.environ else base_temp) / "prebuilt"
    folder, saved = root / name, root / f"{name}.pickle"
    with FileLock(root / f"{name}.lock"):
        if not saved.exists():
            shutil.rmtree(folder, ignore_errors=True)  # An earlier try may have failed halfway.
            folder.mkdir()
            saved.write_bytes(pickle.dumps(make(folder)))
        return pickle.loads(saved.read_bytes())


def prebuilt(make):
    """A session fixture for tests that only read. `make` takes an empty folder, and then any session fixtures."""
    _, *needs = inspect.signature(make).parameters

    def fixture(request, tmp_path_factory):
        # Paths show in what commands print, where a module's name could pass for a word that a test looks for.
        name = f"{make.__name__}-{zlib.crc32(make.__module__.encode())}"
        fixtures = [request.getfixturevalue(need) for need in needs]
        return once(tmp_path_factory.getbasetemp(), name, lambda folder: make(folder, *fixtures))

    fixture.__doc__ = make.__doc__
    return pytest.fixture(fixture, scope="session", name=make.__name__)
