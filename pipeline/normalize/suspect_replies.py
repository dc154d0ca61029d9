"""Replies that have lost something, and may only be cut short. They are accepted when confirmed, or after a day."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import pairwise

from schemas.records import KernelBoard
from warehouse.known_state import Entrant, IdList, KnownState, LiveContent, LiveRow

HOLD_TIME = timedelta(days=1)

_MANY_ENTRANTS, _LARGE_SHARE = 3, 0.1
_SHORTEST_CUT = 10


def looks_cut(board: KernelBoard, before: Mapping[int, Entrant], last: LiveContent, rows: Iterable[LiveRow]) -> bool:
    """`before` has each user's row on the `last` board, and `rows` are the kernel's listed submissions."""
    gone = before.keys() - {row.user_id for row in board.rows} - set(board.unread_users)
    if not gone or None in board.unread_users:
        return False
    # An entry that the board shows under a new owner is not lost.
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
    # A cut takes the last places. The last row's old score counts too, in case all scores have just been lowered.
    last_row = min(board.rows, key=lambda row: row.sol_score)
    lowest = max(last_row.sol_score, before.get(last_row.user_id, last_row).sol_score)
    return len(board.rows) >= _SHORTEST_CUT and all(before[user].sol_score <= lowest for user in gone)


def _confirms_loss(row: LiveRow, log_record: Entrant, last: LiveContent) -> bool:
    """`row` has been removed, or has passed to someone else. It says nothing if the last board overruled it."""
    if row.removed_at and row.listed_at < last.read_at < row.removed_at:
        return True  # Any older row will do, since a board need not date its entries.
    # The last board may have been staler than its own listing, which showed the entry as gone already.
    is_latest_read = row.read_at > last.read_at or row.listed_at >= (last.listed_from or datetime.max)
    return row.listed_at == log_record.submitted_at and is_latest_read


def is_marked(known: KnownState, kind: str, subject: str) -> bool:
    """Whether a board has been marked as an `absent board` or a `closed board` since it was last accepted."""
    mark, board = known.contents.get((kind, subject)), known.contents.get(("board", subject))
    return mark is not None and (board is None or mark.read_at > board.read_at)


def has_loss_lasted(lists: Sequence[IdList], now: datetime) -> bool:
    """Whether an id that left one of these lists has now been away for a day, which the last of them cannot show."""
    losses = (later.read_at for earlier, later in pairwise(lists) if earlier.ids - later.ids)
    return any(lists[-1].read_at < lost_at + HOLD_TIME <= now for lost_at in losses)
