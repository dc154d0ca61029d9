"""Decide from a kernel's listing (its submissions, newest first) which of its boards are worth a request.

A board ranks each user's best result on the kernel, for one GPU and one stack (version of the evaluation software).
"""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from datetime import datetime

from pipeline.normalize.rows import board_subject, submission_content_id
from schemas.api import IN_FLIGHT_STATUSES, Submission
from sources.sol_execbench.fetches import Fetch
from warehouse.known_state import Entrant, LiveRow


@dataclass(frozen=True)
class BoardReasons:
    """What was known of one kernel before its listing was read."""

    kernel_id: int
    rows: Mapping[int, LiveRow]  # The known public submissions that have not been withdrawn, by id.
    entrants: Mapping[str, Mapping[int, Entrant]]  # The rows of each board as last read, by board and user id.
    count_moved_by: int  # The change in the site's count of the kernel's submissions since the last fetch.
    withheld_since: datetime  # The site may have kept back rows submitted after this time, to list them later.

    def stacks_to_read(self, fetch: Fetch, stacks: Set[str]) -> Set[str]:
        if self._may_hide_news(fetch) or any(map(self._has_changed, fetch.rows)):
            return stacks
        better = {row.evaluation_stack_version for row in fetch.rows if self._beats_board(row)}
        return {stack for stack in stacks if stack in better}

    def _may_hide_news(self, fetch: Fetch) -> bool:
        """Whether a board may have changed in a way that the rows just read do not show."""
        listing = fetch.listing
        if listing is None or fetch.is_cut_short:
            return True
        expected = {key for key, row in self.rows.items() if not row.is_private and row.listed_at > listing.oldest_at}
        has_lost_row = not expected <= listing.ids
        has_bad_row = listing.ids != {row.id for row in fetch.rows}
        is_count_explained = 0 <= self.count_moved_by <= len(listing.ids - self.rows.keys())
        # The site withholds a new result for a while, and then inserts it in the listing at its submission time. If
        # the pages just read do not go back that far, we would miss it.
        is_page_too_short = not listing.is_from_start and listing.oldest_at > self.withheld_since
        return has_lost_row or has_bad_row or is_page_too_short or not is_count_explained

    def _has_changed(self, row: Submission) -> bool:
        last = self.rows.get(row.id)
        if last is None or last.status in IN_FLIGHT_STATUSES:
            return False
        return last.content_id != submission_content_id(row)

    def _beats_board(self, row: Submission) -> bool:
        """Whether the submission should replace its user's row on the board as we last read it.

        Known submissions are tested too, in case the board was late to show them. An equal score is enough only for a
        new submission, since a board gives a tie to the newer result.
        """
        is_eligible = row.is_correct and not row.is_disqualified and not row.is_private
        if not is_eligible or row.sol_score is None or row.user_id is None:
            return False
        subject = board_subject("kernel", self.kernel_id, row.gpu_type, row.evaluation_stack_version)
        entrant = self.entrants.get(subject, {}).get(row.user_id)
        shown = entrant.sol_score if entrant else -1
        is_new = row.id not in self.rows or self.rows[row.id].status in IN_FLIGHT_STATUSES
        return row.sol_score >= shown if is_new else row.sol_score > shown
