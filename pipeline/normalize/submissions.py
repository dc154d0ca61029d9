"""Follow submissions through the reads: new versions, withdrawals and their reversal."""

from dataclasses import dataclass, field, replace
from datetime import datetime

from pipeline.normalize import rows
from pipeline.normalize.current_read import CurrentRead
from schemas.api import Submission
from schemas.records import Json, Rejected, RepublishedRun
from warehouse.known_state import KnownState, LiveRow
from warehouse.loading import BulkLoader


@dataclass
class _Listing:
    """What the pages of one entry have shown so far."""

    ids: set[int | None] = field(default_factory=set)  # None is a rejected row without an id.
    reaches_back_to: datetime = datetime.max


class SubmissionHistory:
    def __init__(self, known: KnownState, loader: BulkLoader) -> None:
        self._known = known
        self._loader = loader
        self._listing = _Listing()

    def listed(self, read: CurrentRead, submission: Submission) -> None:
        """A row of a live listing is news unless it repeats the last one."""
        self._listing.ids.add(submission.id)
        self._listing.reaches_back_to = submission.listed_at
        content = rows.submission_row(submission)
        content_id = rows.content_id(content)
        last = self._known.rows.by_id.get(submission.id)
        is_repeat = last and (last.content_id, last.username) == (content_id, submission.username)
        if last and is_repeat and not last.is_withdrawn and not self._is_overruled(last, read):
            return
        observation = self._observe(read, content_id, content, submission.username)
        self._known.rows.observe(observation, content, read.read_at)

    def saved(self, read: CurrentRead, submission: Submission, is_abridged: bool) -> None:
        content = rows.submission_row(submission)
        self._observe(read, rows.content_id(content), content, submission.username, is_abridged)

    def republished(self, read: CurrentRead, record: RepublishedRun) -> None:
        claim = rows.claim_row(record)
        content = rows.submission_row(record.submission, claim["run_digest"])
        content_id = rows.content_id(content)
        self._observe(read, content_id, content, record.submission.username)
        self._loader.add("republished_claims", read.fact(**claim, content_id=content_id))
        manifests = [rows.manifest_row(record.protocol), rows.manifest_row(record.environment)]
        manifests += [
            rows.manifest_row(own, record.submission.id) for own in (record.run, record.implementation) if own
        ]
        for manifest in manifests:
            self._loader.add_once("manifests", manifest["digest"], [manifest])

    def rejected(self, read: CurrentRead, record: Rejected) -> None:
        """A quarantined row counts as present."""
        if not read.is_listing:
            return
        self._listing.ids.add(record.submission_id)
        if record.submission_id is not None:
            last = self._known.rows.by_id.get(record.submission_id)
            if last is not None and last.is_withdrawn:
                self._set_withdrawn(read, record.submission_id, last, False)

    def close_listing(self, read: CurrentRead) -> None:
        """Withdraw the public rows that a whole listing lacks although it reaches back past them."""
        entry, listing, self._listing = read.entry, self._listing, _Listing()
        if not entry.is_whole_listing or entry.kernel_id is None or read.is_filtered or None in listing.ids:
            return
        for submission_id, last in sorted(self._known.rows_of(entry.kernel_id).items()):
            is_missing = submission_id not in listing.ids and last.listed_at > listing.reaches_back_to
            if is_missing and last.is_public and (not last.is_withdrawn or self._is_overruled(last, read)):
                self._set_withdrawn(read, submission_id, last, True)

    def _is_overruled(self, last: LiveRow, read: CurrentRead) -> bool:
        """A file that is dated between two live reads may say otherwise, so the second is news whatever it says."""
        return self._known.files.is_any_dated(last.read_at, read.read_at)

    def _observe(
        self, read: CurrentRead, content_id: int, content: Json, username: str, is_abridged: bool = False
    ) -> Json:
        observation = read.fact(
            submission_id=content["submission_id"],
            content_id=content_id,
            username=username,
            is_withdrawn=False,
            is_abridged=is_abridged,
        )
        self._loader.add_once("submissions", content_id, [content])
        self._loader.add("submission_observations", observation)
        self._known.last_changes[content["kernel_id"]] = read.sequence
        return observation

    def _set_withdrawn(self, read: CurrentRead, submission_id: int, last: LiveRow, is_withdrawn: bool) -> None:
        observation = read.fact(
            submission_id=submission_id, content_id=last.content_id, is_withdrawn=is_withdrawn, is_abridged=False
        )
        self._loader.add("submission_observations", observation)
        self._known.last_changes[last.kernel_id] = read.sequence
        self._known.rows.put(
            submission_id, replace(last, username=None, is_withdrawn=is_withdrawn, read_at=read.read_at)
        )
