"""Parts of a result's row in words, as several answers show them."""

import json
from collections.abc import Sequence

from pipeline.answers.query import Row
from pipeline.render.spelling import spell_axes, spell_score

ESTIMATE_LEGEND = "~ An estimate: per-case timings are not public."


def spell_ineligible(reason: str) -> str:
    return reason.replace("collection", "the parent of a collection upload").replace("_", " ")


def spell_rank(row: Row) -> str:
    """The place on the board of a row of `placings`, or why it has none."""
    if row["rank"]:
        return f"{row['rank']} of {row['entrants']}"
    reason = spell_ineligible(row["ineligible_reason"]) if row["ineligible_reason"] else None
    entry = row["user_rank"] and f"the user's entry is {row['user_rank']} of {row['entrants']}"
    return f"none ({'; '.join(filter(None, [reason, entry])) or 'the board leaves it out'})"


def spell_cases_faster(row: Row) -> str | None:
    return (
        None if None in (row["fast_1_count"], row["fast_1_total"]) else f"{row['fast_1_count']}/{row['fast_1_total']}"
    )


def spell_group(row: Row) -> str:
    stack = row["stack_version"] and f"stack {row['stack_version']}"
    return " · ".join(filter(None, [row["definition"], row["gpu"], stack]))


def spell_recomputed(row: Row) -> str | None:
    """An estimate is marked with a tilde."""
    score = row["recomputed_sol_score"]
    return None if score is None else ("~" if row["score_method"] == "estimate" else "") + spell_score(score)


def spell_shapes(cases: Sequence[Row]) -> list[str]:
    """Each of a definition's cases by the axes that vary among them."""
    shapes = [json.loads(case["axes"]) for case in cases]
    varying = {name for axes in shapes for name in axes if axes[name] != shapes[0].get(name)}
    return [spell_axes({name: axes[name] for name in axes if name in varying or not varying}) for axes in shapes]
