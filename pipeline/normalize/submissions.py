"""The part of the fold that follows submissions: new versions, withdrawals and their reversal."""

import sys
from datetime import datetime

from pipeline.normalize import rows
from pipeline.normalize.memory import Memory
from pipeline.normalize.reading import Reading
from schemas.api import Submission
from schemas.records import Json, Rejected, RepublishedRun
from warehouse.loading import Staging
from warehouse.recall import LiveRow


class SubmissionFold:
    def __init__(self, memory: Memory, staging: Staging) -> None:
        self._memory = memory
        self._staging = staging
        self._present: set[int | None] = set()  # In the listing being read; None is a rejected row without an id.
        self._reach = datetime.max  # The time of its last row so far.

    def listed(self, reading: Reading, submission: Submission) -> None:
        fields = vars(submission)  # Quicker than its attributes, on the path that every row takes.
        submission_id, username = fields["id"], fields["username"]
        listed_at = fields["submitted_at"] or fields["finished_at"]
        self._present.add(submission_id)
        self._reach = listed_at
        values = rows.submission_values(submission)
        content_id = rows.content_id(values)
        live_rows = self._memory.rows
        known = live_rows.by_id.get(submission_id)
        if known is not None and known[:4] == (content_id, username, False, False):
            return
        self._sight(reading, fields, values, content_id)
        live = LiveRow(
            content_id,
            sys.intern(username),  # Half a million rows share a few hundred names.
            False,
            False,
            fields["kernel_id"],
            fields["user_id"],
            fields["submission_mode"] == "release",
            sys.intern(fields["status"]),
            listed_at,
            reading.read.read_at,
        )
        live_rows.put(submission_id, live)

    def saved(self, reading: Reading, submission: Submission, is_abridged: bool) -> None:
        values = rows.submission_values(submission)
        self._sight(reading, vars(submission), values, rows.content_id(values), is_abridged)

    def republished(self, reading: Reading, record: RepublishedRun) -> None:
        statement = rows.statement_row(record)
        values = rows.submission_values(record.submission, statement["run_digest"])
        content_id = rows.content_id(values)
        self._sight(reading, vars(record.submission), values, content_id)
        self._staging.add("republished_claims", reading.sighting(statement | {"content_id": content_id}))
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
                is_missing = submission_id not in self._present and known.listed_at > self._reach
                if is_missing and known.is_public and (known.is_overruled or not known.is_withdrawn):
                    self._mark(reading, submission_id, known, is_withdrawn=True)
        self._present, self._reach = set(), datetime.max

    def _sight(
        self, reading: Reading, fields: Json, values: tuple[object, ...], content_id: int, is_abridged: bool = False
    ) -> None:
        if self._staging.is_first("submissions", content_id):
            self._staging.add(
                "submissions", dict(zip(rows.SUBMISSION_COLUMNS, values, strict=True), content_id=content_id)
            )
        sighting = {
            "submission_id": fields["id"],
            "content_id": content_id,
            "username": fields["username"],
            "is_withdrawn": False,
            "is_abridged": is_abridged,
        }
        self._staging.add("submission_observations", reading.sighting(sighting))
        reading.changed_kernels.add(fields["kernel_id"])

    def _mark(self, reading: Reading, submission_id: int, known: LiveRow, is_withdrawn: bool) -> None:
        sighting = {
            "submission_id": submission_id,
            "content_id": known.content_id,
            "is_withdrawn": is_withdrawn,
            "is_abridged": False,
        }
        self._staging.add("submission_observations", reading.sighting(sighting))
        reading.changed_kernels.add(known.kernel_id)
        marked = known._replace(username=None, is_withdrawn=is_withdrawn, is_overruled=False)
        self._memory.rows.put(submission_id, marked)
