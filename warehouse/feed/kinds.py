"""The kinds of event in the feed of leaderboard changes. To add one, list it in KINDS and put a query in sql/kinds/."""

from enum import Enum
from typing import NamedTuple


class Shared(Enum):
    """When an event may be shown to others, as in an export. Each value is a SQL condition on what is public."""

    ALWAYS = "true"  # For what the site showed to everybody, such as ranks. Private scores are still set to null.
    IF_SCORE_PUBLIC = "is_score_public"
    IF_SUBMISSION_PUBLIC = "is_score_public and is_submission_public"
    IF_NAMES_PUBLIC = "are_names_public"
    NEVER = "false"


class Kind(NamedTuple):
    name: str
    noun: str  # For counts in a notification, as in "3 rank changes".
    weight: int  # A notification with too little room keeps the events of the highest weight.
    sentence: str  # SQL for the event's text. It may use the event's columns, `place` (where) and `reason` (why).
    shared: Shared = Shared.NEVER


def _removal(verb: str) -> str:
    return f"""concat(
        coalesce('Submission ' || submission_id, 'A result'), ' of ', username, ' on ' || place,
        spell_removal('{verb}', remark)
    )"""


_RECORD = """concat(
    username, case when previous_rank = 1 then ' has a new record on ' else ' took the record on ' end, place,
    printf(' with %.4f', sol_score), reason, '.'
)"""
_PERSONAL_BEST = """concat(
    username, ' has a new personal best on ', place, printf(' with %.4f', sol_score), ', still at rank ', rank, '.'
)"""
_RANK_CHANGED = """concat(
    username,
    case
        when previous_rank is null then concat(' entered ', place, ' at rank ', rank)
        when rank is null then concat(' lost rank ', previous_rank, ' and left ', place)
        else concat(
            case when rank < previous_rank then ' rose' else ' fell' end,
            ' from rank ', previous_rank, ' to ', rank, case when definition is null then ' in ' else ' on ' end, place
        )
    end,
    reason, '.'
)"""

_NEW_DEFINITION = "concat('There is a new kernel', ' in ' || collection, ': ', definition, '.')"
_NEW_STACK = "concat('There is a new evaluation stack: ', stack_version, '.')"
_BOUND_MOVED = "concat('The bounds of ', definition, ' moved. ', remark)"
_RENAME = "array_to_string(spell_rename(previous_username, username, null), '')"

# A job adds its events to the feed in this order, so that a cause comes before the changes of rank that it led to.
KINDS = {
    kind.name: kind
    for kind in (
        Kind("new_definition", "new kernel", 70, _NEW_DEFINITION, Shared.ALWAYS),
        Kind("new_stack", "new stack", 80, _NEW_STACK, Shared.ALWAYS),
        Kind("bound_moved", "moved bound", 30, _BOUND_MOVED, Shared.ALWAYS),
        Kind("rename", "rename", 10, _RENAME, Shared.IF_NAMES_PUBLIC),
        Kind("disqualification", "disqualification", 50, _removal("was disqualified"), Shared.IF_SUBMISSION_PUBLIC),
        Kind("withdrawal", "withdrawal", 40, _removal("is no longer shown"), Shared.IF_SUBMISSION_PUBLIC),
        Kind("record", "record", 60, _RECORD, Shared.ALWAYS),
        Kind("personal_best", "personal best", 15, _PERSONAL_BEST, Shared.IF_SCORE_PUBLIC),
        Kind("rank_changed", "rank change", 20, _RANK_CHANGED, Shared.ALWAYS),
    )
}

NAMES = ", ".join(KINDS)
_BRANCHES = "".join(f"when '{kind.name}' then {kind.sentence}\n" for kind in KINDS.values())
SENTENCES = f"case kind {_BRANCHES} else concat('An event of a kind that this version does not know: ', kind, '.') end"
SHARING_RULES = " ".join(f"when '{kind.name}' then {kind.shared.value}" for kind in KINDS.values())


def kind_named(name: str) -> Kind:
    """An unknown name gets a placeholder, since a newer version of pipeline may have logged new kinds."""
    return KINDS.get(name, Kind(name, "other event", 0, ""))
