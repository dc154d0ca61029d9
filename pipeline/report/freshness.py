"""How fresh the data is, according to `pipeline status`.

The warehouse cannot say when the site was last checked, because a job that finds nothing new publishes no release.
"""

from datetime import datetime
from typing import NamedTuple

from pipeline.checks.status import Status
from warehouse.archive.layout import DataDir


class Freshness(NamedTuple):
    current_at: datetime | None  # None if no ingest or backfill has succeeded.
    setback: str | None


def read_freshness(data_dir: DataDir) -> Freshness:
    status = Status(data_dir)
    return Freshness(status.current_at(), status.setback())
