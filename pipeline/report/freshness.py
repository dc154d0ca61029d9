"""How fresh the data is, from the journal: a job without news publishes nothing, so the warehouse cannot tell."""

from dataclasses import dataclass

from schemas.logs import JobRecord
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import LineLog

_OFFLINE_COMMANDS = ("note", "rebuild", "repair")


@dataclass(frozen=True)
class Freshness:
    successes: list[JobRecord]  # The last of each command, newest first. A load of old files says nothing of the API.
    failure: JobRecord | None  # The last job, if it failed.


def read_freshness(data_dir: DataDir) -> Freshness:
    successes: dict[str, JobRecord] = {}
    failure = None
    for job in LineLog(data_dir.journal, JobRecord).undamaged():
        if job.finished_at is None or job.command in _OFFLINE_COMMANDS:
            continue
        failure = None if job.has_succeeded else job
        if failure is None:
            successes.pop(job.command, None)
            successes[job.command] = job
    return Freshness(list(reversed(successes.values())), failure)
