"""Share one public copy of a release between commands, since building it is half the cost of an export."""

from contextlib import contextmanager
from unittest import mock

# Imported before the patch, so that a DuckDB export always builds its file in place, with whatever that leaves behind.
import pipeline.export.bundle  # noqa: F401
from pipeline.export.privacy import _path_of, write_shareable


@contextmanager
def reusing_public_copies():
    """The first command builds its public copy as ever. Later ones with the same release and flags get those bytes."""
    built = {}

    def write_once(release, sharing, path):
        key = _path_of(release), repr(sharing)
        if key in built:
            path.write_bytes(built[key])
        else:
            write_shareable(release, sharing, path)
            built[key] = path.read_bytes()

    with mock.patch("pipeline.export.privacy.write_shareable", write_once):
        yield
