"""What a check found."""

from typing import Literal, NamedTuple


class Verdict(NamedTuple):
    result: Literal["ok", "warning", "fault", "unknown"]
    detail: str  # What was seen, what it means for the user, and what to do.


REPORT = "report it, with the folder that `pipeline doctor --save DIR` writes"


def not_checked(why: str) -> Verdict:
    return Verdict("unknown", f"Not checked: {why}.")
