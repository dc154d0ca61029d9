"""Which jobs have published. Every reading command asks, so this does without the models, which are slow to import."""

from collections.abc import Iterator
from contextlib import suppress

import orjson

from warehouse.archive.layout import DataDir
from warehouse.archive.segments import segments_of


def publishers(data_dir: DataDir, since: int = 0) -> Iterator[str]:
    """The command of each job that began at this offset of the journal or later, and published a release."""
    begun = set()
    for text in _texts(data_dir, since):
        with suppress(ValueError, KeyError, TypeError):  # Damage is for `verify` to report.
            job = orjson.loads(text)["line"]
            if job.get("is_published") and job["job_id"] in begun:
                yield job["command"]
            begun.add(job["job_id"])


def has_published(data_dir: DataDir, since: int = 0) -> bool:
    return any(publishers(data_dir, since))


def _texts(data_dir: DataDir, since: int) -> Iterator[bytes]:
    for segment in segments_of(data_dir.journal.with_suffix("")):
        with segment.open() as file:
            file.seek(max(0, since - segment.start))
            yield from file
