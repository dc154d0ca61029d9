"""The part of the fold that follows submissions: new versions, withdrawals and their reversal."""

import sys
from datetime import datetime

from pipeline.normalize import rows
from pipeline.normalize.memory import Memory
from pipeline.normalize.reading import Reading
from schemas.api import Submission
from schemas.records import Json, Rejected, RepublishedRun
from warehouse.recall import LiveRow
from warehouse.staging import Staging


class SubmissionFold:
    def __init__(self, memory: Memory, staging: Staging) -> None:
        self._memory = memory
        self._staging = staging
        self._present: set[int | None] = set()  # In the listing being read; None is a rejected row without an id.
        self._oldest = datetime.max

    def listed(self, reading: Reading, submission: Submission) -> None:
        listed_at = submission.listed_at
        self._present.add(submission.id)
        self._oldest = min(self._oldest, listed_at)
        row = rows.submission_row(submission)
        content_id = rows.content_id(*row.values())
        known = self._memory.rows.by_id.get(submission.id)
        if known is not None and known[:4] == (content_id, submission.username, False, False):
            return
        self._sight(reading, row, content_id, submission.username)
        # Interned, since half a million rows share a few hundred names.
        live = LiveRow(
            content_id=content_id,
            username=sys.intern(submission.username),
            is_withdrawn=False,
            is_overruled=False,
            kernel_id=submission.kernel_id,
            user_id=submission.user_id,
            is_public=submission.submission_mode == "release",
            status=sys.intern(submission.status),
            listed_at=listed_at,
            read_at=reading.read.read_at,
        )
        self._memory.rows.put(submission.id, live)

    def saved(self, reading: Reading, submission: Submission, is_abridged: bool) -> None:
        row = rows.submission_row(submission)
        self._sight(reading, row, rows.content_id(*row.values()), submission.username, is_abridged)
        self._overrule(reading, submission.id)

    def republished(self, reading: Reading, record: RepublishedRun) -> None:
        statement = rows.statement_row(record)
        row = rows.submission_row(record.submission, statement["run_digest"])
        content_id = rows.content_id(*row.values())
        self._sight(reading, row, content_id, record.submission.username)
        self._overrule(reading, record.submission.id)
        self._staging.add("statements", reading.sighting(content_id=content_id, **statement))
        manifests = [rows.manifest_row(record.protocol), rows.manifest_row(record.environment)]
        manifests += [
            rows.manifest_row(own, record.submission.id) for own in (record.run, record.implementation) if own
        ]
        for manifest in manifests:
            self._staging.add_once("manifests", manifest["digest"], [manifest])

    def rejected(self, reading: Reading, record: Rejected) -> None:
        """A quarantined row counts as present."""
        if not reading.read.is_listing:
            return
        self._present.add(record.submission_id)
        if record.submission_id is not None:
            known = self._memory.rows.by_id.get(record.submission_id)
            if known is not None and known.is_withdrawn:
                self._mark(reading, record.submission_id, known, is_withdrawn=False)

    def close_listing(self, reading: Reading) -> None:
        """Withdraw the public rows that a whole listing lacks although it reaches back past them."""
        entry = reading.entry
        if (
            entry.is_whole_listing
            and entry.kernel_id is not None
            and not reading.is_filtered
            and None not in self._present
        ):
            for submission_id, known in self._memory.rows.of_kernel(entry.kernel_id):
                is_missing = submission_id not in self._present and known.listed_at > self._oldest
                if is_missing and known.is_public and (known.is_overruled or not known.is_withdrawn):
                    self._mark(reading, submission_id, known, is_withdrawn=True)
        self._present, self._oldest = set(), datetime.max

    def _sight(self, reading: Reading, row: Json, content_id: int, username: str, is_abridged: bool = False) -> None:
        self._staging.add_once("submissions", content_id, [row])
        sighting = reading.sighting(
            submission_id=row["submission_id"],
            content_id=content_id,
            username=username,
            is_withdrawn=False,
            is_abridged=is_abridged,
        )
        self._add_sighting(reading, sighting, row["kernel_id"])

    def _mark(self, reading: Reading, submission_id: int, known: LiveRow, is_withdrawn: bool) -> None:
        sighting = reading.sighting(
            submission_id=submission_id, content_id=known.content_id, is_withdrawn=is_withdrawn, is_abridged=False
        )
        self._add_sighting(reading, sighting, known.kernel_id)
        marked = known._replace(username=None, is_withdrawn=is_withdrawn, is_overruled=False)
        self._memory.rows.put(submission_id, marked)

    def _add_sighting(self, reading: Reading, sighting: Json, kernel_id: int | None) -> None:
        self._staging.add("submission_sightings", sighting)
        if kernel_id is not None:
            last_reads = self._memory.last_reads_by_kernel
            last_reads[kernel_id] = max(last_reads.get(kernel_id, 0), reading.read_id)

    def _overrule(self, reading: Reading, submission_id: int) -> None:
        if reading.entry.origin == "dated" and (known := self._memory.rows.by_id.get(submission_id)):
            self._memory.rows.put(submission_id, known._replace(is_overruled=True))
