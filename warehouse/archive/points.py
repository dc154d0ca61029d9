"""Points in an archive. A point has, for each of the three logs, an offset and the hash of the line that ends there.

The logs are the read log (what was fetched), the journal (which jobs ran) and the feed's log (what was announced).
Offsets alone cannot tell two archives apart: every job's lines are about as long, so lengths can match by chance. But
each line holds a random job id, so two logs with the same line at the same offset have the same history up to there.

Every reading command imports this module, so it parses plain JSON and avoids the pydantic models, which are slow to
import. It does not verify checksums; LineLog does, when the lines are read for a build.
"""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from warehouse.archive.layout import DataDir
from warehouse.archive.segments import segments_of


class Mark(NamedTuple):
    """A place in one log: where a line ends, and the hash of that line."""

    offset: int = 0
    line_hash: str = ""  # Empty at the start of a log, and where the log has no such line.

    @classmethod
    def after(cls, line: bytes, start: int) -> "Mark":
        return cls(start + len(line), hashlib.sha256(line).hexdigest()[:16])

    def is_in(self, log: Path) -> bool:
        return mark_at(log, self.offset) == self


class Point(NamedTuple):
    reads: Mark = Mark()
    journal: Mark = Mark()
    feed: Mark = Mark()

    def is_in(self, data_dir: DataDir) -> bool:
        return all(mark.is_in(log) for mark, log in zip(self, data_dir.logs(), strict=True))


def mark_at(log: Path, offset: int) -> Mark:
    """The mark at the end of the line that holds byte `offset - 1`. Its hash is empty if there is no such line."""
    for segment in reversed(segments_of(log.with_suffix(""))):
        if segment.start < offset:
            content, last = segment.read(), offset - segment.start - 1
            start, end = content.rfind(b"\n", 0, last) + 1, content.find(b"\n", last) + 1
            return Mark.after(content[start:end], segment.start + start) if end else Mark(offset)
    return Mark(offset)


def end_of(log: Path) -> Mark:
    return next((mark for mark, _ in _newest_first(log)), Mark())


def end_point(data_dir: DataDir) -> Point:
    """The point at the end of all three logs, whether or not a job has published that far."""
    return Point(*map(end_of, data_dir.logs()))


def published_point(data_dir: DataDir) -> Point | None:
    """The point up to which the last published warehouse was built. None if no job has published.

    Just before it publishes, a job appends a line (`batch`) to the feed's log, with the offset that the job reached in
    the read log. Later lines of the read log changed no data, or come from a job that has not finished.
    """
    feed = end_of(data_dir.feed_log)
    batch = next((line for _, line in _newest_first(data_dir.feed_log) if "log_offset" in line), None)
    journal, later_jobs = None, set()
    for mark, job in _newest_first(data_dir.journal):
        if job.get("is_published") or (batch and job.get("job_id") == batch.get("job_id")):
            journal = mark
            break
        later_jobs.add(job.get("job_id"))
    if batch:
        return Point(mark_at(data_dir.read_log, batch["log_offset"]), journal or Mark(), feed)
    # Archive format 1 has no feed. Its warehouses hold every read of the publishing job and of earlier jobs.
    reads = (
        mark for mark, log_record in _newest_first(data_dir.read_log) if log_record.get("job_id") not in later_jobs
    )
    return journal and Point(next(reads, Mark()), journal, feed)


def publishers(data_dir: DataDir, start: Mark, end: Mark) -> set[str]:
    """The commands of the jobs that began and published between two places in the journal."""
    commands, published = set(), set()
    for mark, job in _newest_first(data_dir.journal):
        if mark.offset <= start.offset:
            break
        if job.get("is_published") and mark.offset <= end.offset:
            published.add(job.get("job_id"))
        elif job.get("job_id") in published:
            commands.add(job.get("command", ""))
    return commands


def _newest_first(log: Path) -> Iterator[tuple[Mark, dict[str, Any]]]:
    """Yield the mark and the fields of each complete line. The fields are empty if the line cannot be parsed."""
    for segment in reversed(segments_of(log.with_suffix(""))):
        content = segment.read()
        end = content.rfind(b"\n") + 1
        while end:
            start, fields = content.rfind(b"\n", 0, end - 1) + 1, {}
            with suppress(ValueError, KeyError, TypeError):
                fields = dict(orjson.loads(content[start:end])["line"])
            yield Mark.after(content[start:end], segment.start + start), fields
            end = start
