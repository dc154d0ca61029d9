"""Detect suspect replies, which lack rows that we knew and may just have been cut short by the server.

A suspect reply is on hold until another read confirms the loss, or until it has lasted a day. Then it is accepted.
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

    `before` has each user's row on the `last` accepted board, and `rows` are the kernel's known submissions. Users
    whose loss those submissions explain do not count. The board looks cut if it is empty, if it lost at least three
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
    # Truncation removes the last places. Compare with the last row's old score too, in case all scores were just
    # lowered.
    last_row = min(board.rows, key=lambda row: row.sol_score)
    lowest = max(last_row.sol_score, before.get(last_row.user_id, last_row).sol_score)
    return len(board.rows) >= _SHORTEST_CUT and all(before[user].sol_score <= lowest for user in gone)


def _confirms_loss(row: LiveRow, entrant: Entrant, last: LiveContent) -> bool:
    """Whether the submission `row` explains why a user has left the board.

    `row` has been removed, or now belongs to another user. `entrant` is the user's row on the `last` board. A
    removal explains nothing if that board was read later and still showed the user, with the exception below.
    """
    if row.removed_at and row.listed_at < last.read_at < row.removed_at:
        return True  # Any submission older than the last board counts, since a board may not date its rows.
    # The last board may have lagged behind the listing of the same fetch, which already showed the result as gone.
    is_latest_read = row.read_at > last.read_at or row.listed_at >= (last.listed_from or datetime.max)
    return row.listed_at == entrant.submitted_at and is_latest_read


def is_marked(known: KnownState, kind: str, subject: str) -> bool:
    """Whether a board has been marked as an `absent board` or a `closed board` since it was last accepted."""
    mark, board = known.contents.get((kind, subject)), known.contents.get(("board", subject))
    return mark is not None and (board is None or mark.read_at > board.read_at)


def has_loss_lasted(lists: Sequence[IdList], now: datetime) -> bool:
    """Whether an id has been missing for a day by `now`, but not yet when the last of `lists` was recorded.

    The list must then be recorded again, even if it is unchanged, so that the SQL models accept the loss.
    """
    losses = (later.read_at for earlier, later in pairwise(lists) if earlier.ids - later.ids)
    return any(lists[-1].read_at < lost_at + HOLD_TIME <= now for lost_at in losses)
