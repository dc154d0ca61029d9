"""Replies that have lost something, and may only be cut short. They are believed when confirmed, or after a day."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from itertools import pairwise

from schemas.records import KernelBoard
from warehouse.known_state import IdList, LiveRow

HOLD_TIME = timedelta(days=1)

_MANY_ENTRANTS, _LARGE_SHARE = 3, 0.1
_SHORTEST_CUT = 10


def looks_cut(board: KernelBoard, before: Mapping[int, float], before_at: datetime, rows: Iterable[LiveRow]) -> bool:
    """`before` has each user's score on the last board, and `rows` are the kernel's listed submissions."""
    gone = before.keys() - {row.user_id for row in board.rows} - set(board.unread_users)
    if None in board.unread_users:
        return False
    # The listing confirms a loss if an older row of that user has been struck, withdrawn or made private since.
    gone -= {row.user_id for row in rows if row.voided_at and row.listed_at < before_at < row.voided_at}
    if not gone:
        return False
    if not board.rows or len(gone) >= max(_MANY_ENTRANTS, _LARGE_SHARE * len(before)):
        return True
    # A cut takes the last places. The last row's old score counts too, in case all scores have just been lowered.
    last = min(board.rows, key=lambda row: row.sol_score)
    lowest = max(last.sol_score, before.get(last.user_id, 0))
    return len(board.rows) >= _SHORTEST_CUT and all(before[user] <= lowest for user in gone)


def has_loss_lasted(lists: Sequence[IdList], now: datetime) -> bool:
    """Whether an id that left one of these lists has now been away for a day, which the last of them cannot show."""
    losses = (later.read_at for earlier, later in pairwise(lists) if earlier.ids - later.ids)
    return any(lists[-1].read_at < lost_at + HOLD_TIME <= now for lost_at in losses)
