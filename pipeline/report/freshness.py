"""How fresh the data is, as `status` has it. A job without news publishes nothing, so the warehouse cannot tell."""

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
