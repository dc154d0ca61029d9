"""Replies that have lost something, and may only be cut short. They are accepted when confirmed, or after a day."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import pairwise

from schemas.records import KernelBoard
from warehouse.known_state import Entrant, IdList, KnownState, LiveRow

HOLD_TIME = timedelta(days=1)

_MANY_ENTRANTS, _LARGE_SHARE = 3, 0.1
_SHORTEST_CUT = 10


def looks_cut(board: KernelBoard, before: Mapping[int, Entrant], before_at: datetime, rows: Iterable[LiveRow]) -> bool:
    """`before` has each user's row on the last board, and `rows` are the kernel's listed submissions."""
    gone = before.keys() - {row.user_id for row in board.rows} - set(board.unread_users)
    if not gone or None in board.unread_users:
        return False
    # An entry that the board shows under a new owner is not lost.
    moved = {(row.submitted_at, row.latency_ms) for row in board.rows if row.submitted_at}
    gone = {user for user in gone if (before[user].submitted_at, before[user].latency_ms) not in moved}
    for row in rows:
        user = row.user_id if row.voided_at else row.former_user_id
        # The listing confirms a loss if it shows the entry as removed or as someone else's. A board need not date its
        # rows, so any older row of the user that has been removed since the last board counts too.
        is_newly_removed = row.voided_at and row.listed_at < before_at < row.voided_at
        if user in gone and (row.listed_at == before[user].submitted_at or is_newly_removed):
            gone.remove(user)
    if not gone:
        return False
    if not board.rows or len(gone) >= max(_MANY_ENTRANTS, _LARGE_SHARE * len(before)):
        return True
    # A cut takes the last places. The last row's old score counts too, in case all scores have just been lowered.
    last = min(board.rows, key=lambda row: row.sol_score)
    lowest = max(last.sol_score, before.get(last.user_id, last).sol_score)
    return len(board.rows) >= _SHORTEST_CUT and all(before[user].sol_score <= lowest for user in gone)


def is_marked(known: KnownState, kind: str, subject: str) -> bool:
    """Whether a board has been marked as an `absent board` or a `closed board` since it was last accepted."""
    mark, board = known.contents.get((kind, subject)), known.contents.get(("board", subject))
    return mark is not None and (board is None or mark.read_at > board.read_at)


def has_loss_lasted(lists: Sequence[IdList], now: datetime) -> bool:
    """Whether an id that left one of these lists has now been away for a day, which the last of them cannot show."""
    losses = (later.read_at for earlier, later in pairwise(lists) if earlier.ids - later.ids)
    return any(lists[-1].read_at < lost_at + HOLD_TIME <= now for lost_at in losses)
