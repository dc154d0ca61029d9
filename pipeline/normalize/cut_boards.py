"""Tell a board that was served cut short from one whose entrants have really gone."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta

from schemas.records import KernelBoard
from warehouse.known_state import LiveRow

HOLD_TIME = timedelta(days=1)

_MANY_ENTRANTS, _LARGE_SHARE = 3, 0.1
_SHORTEST_CUT = 10


def looks_cut(board: KernelBoard, before: Mapping[int, float], before_at: datetime, rows: Iterable[LiveRow]) -> bool:
    """`before` has each user's score on the last board, and `rows` are the kernel's listed submissions."""
    gone = before.keys() - {row.user_id for row in board.rows} - set(board.unread_users)
    if not gone or not board.rows or None in board.unread_users:
        return False
    # The listing confirms a loss if an older row of that user has been struck, withdrawn or made private since.
    voided = (row for row in rows if row.is_struck or row.is_withdrawn or row.is_private)
    gone -= {row.user_id for row in voided if row.listed_at < before_at < row.read_at}
    if len(gone) >= max(_MANY_ENTRANTS, _LARGE_SHARE * len(before)):
        return True
    lowest = min(row.sol_score for row in board.rows)
    return bool(gone) and len(board.rows) >= _SHORTEST_CUT and all(before[user] <= lowest for user in gone)
