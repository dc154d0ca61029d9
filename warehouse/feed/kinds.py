"""The one list of the feed's kinds. To add one, add it here and write its query in sql/kinds/."""

from typing import NamedTuple


class Kind(NamedTuple):
    name: str
    noun: str  # What a message counts it as.
    weight: int  # A message with too little room keeps the weightiest.
    sentence: str  # SQL over an event's fields, and `place` and `reason` as the view `feed` has them.


def _removal(verb: str) -> str:
    return f"""concat(
        coalesce('Submission ' || submission_id, 'A result'), ' of ', username, ' on ' || place, ' {verb}',
        ': ' || nullif(rtrim(remark, '. '), ''), '.'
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

# In the order in which a job tells them: causes come before the ranks that they move.
KINDS = {
    kind.name: kind
    for kind in (
        Kind(
            "new_definition",
            "new kernel",
            70,
            "concat('There is a new kernel', ' in ' || collection, ': ', definition, '.')",
        ),
        Kind("new_stack", "new stack", 80, "concat('There is a new evaluation stack: ', stack_version, '.')"),
        Kind("bound_moved", "moved bound", 30, "concat('The bounds of ', definition, ' moved. ', remark)"),
        Kind("rename", "rename", 10, "concat(previous_username, ' is now called ', username, '.')"),
        Kind("disqualification", "disqualification", 50, _removal("was disqualified")),
        Kind("withdrawal", "withdrawal", 40, _removal("is no longer shown")),
        Kind("record", "record", 60, _RECORD),
        Kind("personal_best", "personal best", 15, _PERSONAL_BEST),
        Kind("rank_changed", "rank change", 20, _RANK_CHANGED),
    )
}

NAMES = ", ".join(KINDS)
_BRANCHES = "".join(f"when '{kind.name}' then {kind.sentence}\n" for kind in KINDS.values())
SENTENCES = f"case kind {_BRANCHES} else concat('An event of a kind that this version does not know: ', kind, '.') end"


def kind_named(name: str) -> Kind:
    """A newer version may have logged one that this one does not know."""
    return KINDS.get(name, Kind(name, "other event", 0, ""))
