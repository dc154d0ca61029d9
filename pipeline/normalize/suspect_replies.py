"""Detect suspect replies, which lack rows that we knew and may just have been cut short by the server.

We go on using the earlier reply until another read confirms the loss, or the loss has lasted a day. Only then is the
suspect reply accepted.
"""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import pairwise

from schemas.records import KernelBoard
from warehouse.known_state import Entrant, IdList, KnownState, LiveContent, LiveRow

HOLD_TIME = timedelta(days=1)

_MANY_ENTRANTS, _LARGE_SHARE = 3, 0.1
_SHORTEST_CUT = 10


def looks_cut(board: KernelBoard, before: Mapping[int, Entrant], last: LiveContent, rows: Iterable[LiveRow]) -> bool:
    """Whether the board has lost users in a way that suggests a truncated reply.

    `before` has each user's row on the `last` accepted board, and `rows` are the kernel's known submissions. A user is
    not counted as lost if a submission explains the loss. The board looks cut if it is empty, if it lost at least three
    users and a tenth of all, or if it still has ten rows and lost only its last places.
    """
    gone = before.keys() - {row.user_id for row in board.rows} - set(board.unread_users)
    if not gone or None in board.unread_users:
        return False
    # A result that the board now shows under another user is not lost.
    moved = {(row.submitted_at, row.latency_ms) for row in board.rows if row.submitted_at}
    gone = {user for user in gone if (before[user].submitted_at, before[user].latency_ms) not in moved}
    for row in rows:
        user = row.user_id if row.removed_at else row.former_user_id
        if user in gone and _confirms_loss(row, before[user], last):
            gone.remove(user)
    if not gone:
        return False
    if not board.rows or len(gone) >= max(_MANY_ENTRANTS, _LARGE_SHARE * len(before)):
        return True
    # Truncation removes the last places, so the lost users must have scored no more than the row that is now last. That
    # row's old score counts too, since the site may just have lowered all scores.
    last_row = min(board.rows, key=lambda row: row.sol_score)
    lowest = max(last_row.sol_score, before.get(last_row.user_id, last_row).sol_score)
    return len(board.rows) >= _SHORTEST_CUT and all(before[user].sol_score <= lowest for user in gone)


def _confirms_loss(row: LiveRow, entrant: Entrant, last: LiveContent) -> bool:
    """Whether the submission `row` explains why a user has left the board.

    `row` has been removed, or now belongs to another user, and its `listed_at` is its time of submission. `entrant` is
    the user's row on the `last` board. If that board still showed the user after we saw the removal, the removal
    explains nothing, unless the board and the listing of submissions were fetched together.
    """
    if row.removed_at and row.listed_at < last.read_at < row.removed_at:
        return True  # `row` is not matched to `entrant`, since a board may not say when its rows were submitted.
    # A board can lag behind the listing that was fetched with it, and still show a result that is already gone.
    is_latest_read = row.read_at > last.read_at or row.listed_at >= (last.listed_from or datetime.max)
    return row.listed_at == entrant.submitted_at and is_latest_read


def is_marked(known: KnownState, kind: str, subject: str) -> bool:
    """Whether a board is now marked as `kind`: `absent board` if it answers 404, `closed board` after a day of that."""
    mark, board = known.contents.get((kind, subject)), known.contents.get(("board", subject))
    return mark is not None and (board is None or mark.read_at > board.read_at)


def has_loss_lasted(lists: Sequence[IdList], now: datetime) -> bool:
    """Whether an id that dropped out of `lists` has now been missing for a day, but had not at the last recorded list.

    `lists` are the recorded lists of kernels, or of collections. The SQL models accept a loss only when a list recorded
    a day later still lacks the id, so the caller must record the current list even if it is unchanged.
    """
    losses = (later.read_at for earlier, later in pairwise(lists) if earlier.ids - later.ids)
    return any(lists[-1].read_at < lost_at + HOLD_TIME <= now for lost_at in losses)
