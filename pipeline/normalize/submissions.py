"""Record the history of submissions: changes to their fields, withdrawals from the listing, and returns to it.

A listing is the API's paged list of a kernel's submissions, newest first. A read is live if it came from the API and
not from a loaded file. It is signed in if it was made with a user's API token, which also shows private rows.
"""

from dataclasses import replace
from datetime import datetime

from pipeline.normalize import rows
from pipeline.normalize.current_read import CurrentRead
from pipeline.normalize.listing import ListedPages, joined
from schemas.api import Submission
from schemas.clock import INSTANT
from schemas.records import Json, Rejected, RepublishedRun
from warehouse.known_state import KnownState, LiveRow
from warehouse.loading import BulkLoader


class SubmissionHistory:
    def __init__(self, known: KnownState, loader: BulkLoader) -> None:
        self._known = known
        self._loader = loader
        self._pages = ListedPages()
        # The listing that is being applied has every row that was submitted from this time on.
        self.listed_from: datetime | None = None

    def listed(self, read: CurrentRead, submission: Submission) -> Rejected | None:
        """Record a row of a live listing, unless it is a repeat. Returns a rejection if another kernel has its id."""
        last = self._known.rows.by_id.get(submission.id)
        if last and self._is_elsewhere(last, submission):
            self._pages.add_rejected(read, submission.id)
            reason = f"its id is already that of a submission to kernel {last.kernel_id}"
            return Rejected.of(f"submission {submission.id}", reason, submission.model_dump(mode="json"), submission.id)
        self._pages.add(read, submission)
        if not read.wants(submission) or (last and read.read_at < last.read_at):
            return None
        if read.is_signed_in and not self._needs_token(read, submission, last):
            return None
        content_id = read.once(rows.submission_content_id, submission)
        is_repeat = last and (last.content_id, last.username) == (content_id, submission.username)
        is_newly_public = last and last.is_private and not (read.is_signed_in or submission.is_private)
        if not (last and is_repeat) or is_newly_public or last.is_withdrawn or self._has_file_between(last, read):
            content = rows.submission_row(submission)
            observation = self._observe(read, content_id, content, submission.username)
            self._known.rows.observe(observation, content, read.read_at)
        return None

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
        """An invalid row still counts as listed: it is not withdrawn, and an earlier withdrawal is reversed."""
        if not read.is_listing:
            return
        self._pages.add_rejected(read, record.submission_id)
        if record.submission_id is not None:
            last = self._known.rows.by_id.get(record.submission_id)
            if last is not None and last.is_withdrawn and last.read_at <= read.read_at and not read.is_signed_in:
                self._set_withdrawn(read, record.submission_id, last, False)

    def close_listing(self, read: CurrentRead) -> None:
        """After a listing's last page, withdraw the rows that it lacks and record the time spans that it covers."""
        pages, self._pages = self._pages, ListedPages()
        if (kernel_id := read.log_record.kernel_id) is None:
            return
        if read.log_record.is_whole_listing and not (read.is_filtered or read.is_signed_in or None in pages.ids):
            self._withdraw_missing(read, kernel_id, pages)
        self._add_spans(read, kernel_id, pages)
        if not read.is_filtered and (oldest_at := pages.covers_from) < datetime.max:
            # The page may end among rows with the same time. If it lacks a known row with that time, the listing covers
            # only the times after it.
            unlisted = (row for key, row in self._known.rows_of(kernel_id).items() if key not in pages.ids)
            self.listed_from = oldest_at + INSTANT * any(row.listed_at == oldest_at for row in unlisted)

    def _add_spans(self, read: CurrentRead, kernel_id: int, pages: ListedPages) -> None:
        known, is_private = self._known.spans[kernel_id, read.is_signed_in], read.is_signed_in
        if pages.is_empty(read.log_record) and not known:
            known.append(None)
            self._loader.add("listing_spans", read.fact(kernel_id=kernel_id, is_from_start=True, is_private=is_private))
        for span in pages.spans(read.log_record):
            before = joined(filter(None, known))
            if (after := joined([*before, span])) != before:
                known[:] = after
                is_cut = read.log_record.period is not None and span.newest_at == read.log_record.period.end - INSTANT
                row = read.fact(kernel_id=kernel_id, has_newer_rows=is_cut, is_private=is_private, **span._asdict())
                self._loader.add("listing_spans", row)

    def _withdraw_missing(self, read: CurrentRead, kernel_id: int, pages: ListedPages) -> None:
        """Withdraw the known public rows that the listing lacks, although it covers the time of their submission."""
        known = self._known.rows_of(kernel_id)
        covered = {key for key, last in known.items() if last.listed_at > pages.covers_from}
        for submission_id in sorted(covered - pages.ids):
            last = known[submission_id]
            is_missing = not last.is_private and last.read_at <= read.read_at  # A cached listing may predate the row.
            if is_missing and (not last.is_withdrawn or self._has_file_between(last, read)):
                self._set_withdrawn(read, submission_id, last, True)

    def _needs_token(self, read: CurrentRead, submission: Submission, last: LiveRow | None) -> bool:
        """Whether to take this row from a signed-in listing.

        Only private rows are taken, and unknown rows that are older than the anonymous listing covers. Otherwise a
        result that its owner sees before the public does would flip between two versions at every `ingest`.
        """
        if submission.is_private or (last and last.is_private):
            return True
        spans = list(filter(None, self._known.spans[read.log_record.kernel_id or 0, False]))
        is_older = any(submission.listed_at <= span.oldest_at and not span.is_from_start for span in spans)
        return last is None and is_older

    def _is_elsewhere(self, last: LiveRow, submission: Submission) -> bool:
        """Whether another kernel still lists this id."""
        has_moved = submission.kernel_id is not None and last.kernel_id != submission.kernel_id
        return has_moved and not last.is_withdrawn and last.kernel_id in self._known.listed_kernels

    def _has_file_between(self, last: LiveRow, read: CurrentRead) -> bool:
        """Whether a loaded file is dated between the two reads. The file may differ, so even a repeat is recorded."""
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
            is_private=content["is_private"] or read.is_signed_in,
        )
        self._loader.add_once("submissions", content_id, [content])
        self._loader.add("submission_observations", observation)
        if not content["is_private"]:
            self._known.last_changes[content["kernel_id"]] = read.sequence
        return observation

    def _set_withdrawn(self, read: CurrentRead, submission_id: int, last: LiveRow, is_withdrawn: bool) -> None:
        observation = read.fact(
            submission_id=submission_id,
            content_id=last.content_id,
            is_withdrawn=is_withdrawn,
            is_abridged=False,
            is_private=False,
        )
        self._loader.add("submission_observations", observation)
        self._known.last_changes[last.kernel_id] = read.sequence
        self._known.rows.put(
            submission_id, replace(last, username=None, is_withdrawn=is_withdrawn, read_at=read.read_at)
        )
