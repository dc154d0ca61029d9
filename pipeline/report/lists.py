"""Rows for the tables that are too long to write as HTML: all results, all changes, and the tables of a user's page.

A row has `cells`, and a key for each filter that applies to it. A cell is a piece or a list of pieces, which
assets/cells.js draws. A piece is a string, a link ({"user": key}, {"definition": key}, {"result": key, "text": ...}), a
figure with the value to sort by ({"text": ..., "value": ...}), grey text ({"aside": ...}), a warning ({"warning": ...})
or a symbol with a tooltip ({"flag": ..., "title": ...}).
"""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from operator import itemgetter
from typing import Any

from pipeline.queries import rankings, site
from pipeline.queries.connection import Row, Warehouse
from pipeline.queries.lookup import GpuStack
from pipeline.report.addresses import Addresses
from pipeline.report.content import gpu_stack_of, grouped, other_user_of, user_of
from pipeline.report.names import UserKey, collection_title, shorten
from pipeline.report.packing import pack
from pipeline.text import formatting
from pipeline.text.escaping import printable

Piece = str | dict[str, Any]

MISSING = "–"
_LONGEST_CLAUSE = 300
_USERS_AT_ONCE = 100
_UNDER_BOUND: Piece = {"flag": "▼ ", "title": "Under the bound"}


def sentence(change: Row, addresses: Addresses) -> list[Piece]:
    pieces: list[Piece] = []
    users = {1: user_of(change), 3: other_user_of(change)}
    for index, part in enumerate(change["detail_parts"]):
        if part and index in users and (key := addresses.user(users[index])):
            pieces.append({"user": key})
        elif index == 0 and part and (number := str(change["submission_id"])) in part.split():
            before, _, after = part.partition(number)
            pieces += [before, {"result": number, "text": number}, after]
        elif part:
            pieces.append(shorten(part, _LONGEST_CLAUSE))
    return pieces


def change_rows(warehouse: Warehouse, addresses: Addresses) -> Iterator[Row]:
    """The rows of changes.html. `user` lists the user whom the change is about, and then any user who was passed.

    A result that passed several users has a row for each. These rows share a `number`, and the page shows one of them.
    """
    for change in warehouse.each(site.CHANGES):
        users = dict.fromkeys(addresses.user(key) for key in (user_of(change), other_user_of(change)) if key != "")
        pieces = sentence(change, addresses)
        if not change["is_complete"]:
            pieces += [" ", {"aside": "?"}]
        if change["removed_as"]:
            pieces += [" ", {"warning": f"This result was later {change['removed_as']}."}]
        cells = [
            formatting.spell_minute(change["happened_at"]),
            change["kind"].replace("_", " "),
            pieces,
            _definition(change, addresses),
            _stack(change),
            MISSING if change["submission_id"] is None else _result(change, addresses),
        ]
        own = {"kind": change["kind"], "at": formatting.spell_stamp(change["happened_at"]), "user": list(users)}
        own |= {"number": change["change_number"], "more": change["also_passed"]}
        filters = _filters(change, addresses)
        if change["stack_version"] is None:  # A rename or a change of scoring applies to all evaluator versions.
            del filters["stack"]
        yield {"cells": cells, **own, **filters}


def result_rows(warehouse: Warehouse, addresses: Addresses) -> Iterator[Row]:
    """The rows of results.html.

    A result first seen on a published ranking has no submission id, so links to it use a key made from its figures.
    `alias` is that key, which keeps those links working after the result's submission has been found.
    """
    for row in warehouse.each(site.RESULTS):
        user = addresses.user(user_of(row))
        reason = row["ineligible_reason"]
        unranked = {"warning": formatting.spell_ineligible(reason)} if reason else {"aside": "not the user’s best"}
        cells = [
            _result(row, addresses),
            {"user": user},
            _definition(row, addresses),
            _stack(row),
            _marked(row, _figure(row["published_sol_score"], formatting.spell_score)),
            _figure(row["latency_ms"], formatting.spell_latency),
            _rank(row) if row["rank"] else unranked,
            _moment(row["submitted_at"]) if row["submitted_at"] else MISSING,
        ]
        yield {"cells": cells, "user": user, "alias": addresses.by_figures(row), **_filters(row, addresses)}


def best_results(addresses: Addresses, entries: Iterable[Row]) -> str:
    """The table of one user's best results on one GPU and stack (evaluator version), as gzipped JSON in base64."""
    rows = []
    for row in sorted(entries, key=itemgetter("rank")):
        score = {"result": addresses.result(row), "text": formatting.spell_score(row["published_sol_score"])}
        cells = [
            _definition(row, addresses),
            collection_title(row["collection"]) or MISSING,
            _rank(row),
            _marked(row, *([{"aside": "tie "}] if row["is_tied"] else []), score),
            or_missing(formatting.spell_gap, row["behind"]),
            _figure(row["latency_ms"], formatting.spell_latency),
            or_missing(formatting.spell_speedup, row["recomputed_speedup"]),
            {"aside": formatting.spell_day(row["submitted_at"])} if row["submitted_at"] else MISSING,
        ]
        rows.append({"cells": cells, "stack": addresses.stack(row)})
    return pack(rows)


def headroom_tables(warehouse: Warehouse, addresses: Addresses) -> dict[tuple[UserKey, GpuStack], str]:
    """A packed table for each user, GPU and stack, which shows on which definitions the user has most to gain."""
    users = warehouse.rows(site.USERS)
    tables = {}
    for start in range(0, len(users), _USERS_AT_ONCE):
        rows = rankings.headroom_of_each(warehouse, users[start : start + _USERS_AT_ONCE])
        for key, own in grouped(rows, lambda row: (user_of(row), gpu_stack_of(row))).items():
            tables[key] = pack([_headroom_row(row, addresses) for row in own])
    return tables


def _headroom_row(row: Row, addresses: Addresses) -> Row:
    def needed(ms: float) -> str:
        return "≈ " + formatting.spell_latency(ms)

    cells = [
        _definition(row, addresses),
        collection_title(row["collection"]) or MISSING,
        _place_in_headroom(row, addresses),
        or_missing(formatting.spell_gap, row["gap_to_next"]),
        _figure(row["estimated_latency_to_next_ms"], needed, digits=4),
        or_missing(formatting.spell_gap, row["gap_to_first"]),
        _figure(row["estimated_latency_to_first_ms"], needed, digits=4),
        or_missing(formatting.spell_gain, row["overall_gain_to_first"]),
        or_missing(formatting.spell_gain, row["collection_gain_to_first"]),
    ]
    return {"cells": cells, "stack": addresses.stack(row)}


def _place_in_headroom(row: Row, addresses: Addresses) -> list[Piece]:
    """The user's rank, with ▼ if the result is under the bound, NVIDIA's estimate of the lowest possible latency.

    The table sets no such result as a target to beat, so the cell also says how many of them rank above the user.
    """
    entry = addresses.entry(row)
    place: list[Piece] = _rank(row) if entry else [{"aside": "untried" if row["is_complete"] else "none on record"}]
    if entry and entry["is_below_bound"]:
        place.insert(0, _UNDER_BOUND)
    if entry and row["below_bound_ahead"]:
        place.append({"flag": f" ({row['below_bound_ahead']} ▼ ahead)", "title": "Results under the bound are ahead"})
    return place


def _filters(row: Row, addresses: Addresses) -> Row:
    return {"definition": addresses.definition(row["definition"]), "stack": addresses.stack(row)}


def _definition(row: Row, addresses: Addresses) -> Piece:
    key = addresses.definition(row["definition"])
    return {"definition": key} if key else shorten(row["definition"] or MISSING)


def _result(row: Row, addresses: Addresses) -> Piece:
    key = addresses.result(row)
    return {"result": key, "text": "board only" if row["submission_id"] is None else key}


def _marked(row: Row, *score: Piece) -> Piece | list[Piece]:
    """Puts ▼ before the score if the latency is under the bound. The score gets it because phones hide the latency."""
    pieces = [_UNDER_BOUND, *score] if row["is_below_bound"] else list(score)
    return pieces if len(pieces) > 1 else pieces[0]


def _rank(row: Row) -> list[Piece]:
    return [str(row["rank"]), {"aside": f" of {row['entrants']}{'' if row['is_complete'] else '?'}"}]


def _stack(row: Row) -> str:
    return printable(" · ".join(filter(None, [row["gpu"], row["stack_version"]]))) or MISSING


def _moment(moment: datetime) -> Piece:
    return {"text": formatting.spell_day(moment), "value": formatting.spell_stamp(moment)}


def or_missing(spell: Callable[[Any], str], value: object) -> str:
    return MISSING if value is None else spell(value)


def _figure(value: float | None, spell: Callable[[float], str], digits: int = 6) -> Piece:
    return MISSING if value is None else {"text": spell(value), "value": float(f"{value:.{digits}g}")}
