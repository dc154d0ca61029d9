"""The data files behind result.html, each with many results. The wording is shared with `show` and `compare`."""

from collections.abc import Iterable, Iterator
from operator import itemgetter

import orjson

from pipeline.queries import site
from pipeline.queries.compare import with_first_place
from pipeline.queries.connection import Row, Warehouse
from pipeline.queries.details import Batch, Details, result_key
from pipeline.queries.manifests import BOARD_ONLY, run_page_json, why_no_manifests
from pipeline.queries.submission import cite, shown_columns, snapshot_of
from pipeline.render.compare import comparison_lines
from pipeline.render.manifests import manifest_lines
from pipeline.render.rankings import estimate_footnote
from pipeline.render.sections import result_title, sections
from pipeline.report.addresses import Addresses
from pipeline.report.content import grouped, user_of
from pipeline.report.packing import DataFile
from pipeline.text.escaping import printable, printable_json
from pipeline.text.formatting import spell_group, spell_ineligible

_PER_FILE = 500
_PER_BATCH = 8 * _PER_FILE
_AS_SHOW_WRITES = orjson.OPT_INDENT_2 | orjson.OPT_NAIVE_UTC | orjson.OPT_UTC_Z


class ResultFiles:
    def __init__(self, warehouse: Warehouse, addresses: Addresses) -> None:
        self._warehouse, self._addresses = warehouse, addresses
        self._details = Details(warehouse)
        self.snapshot = snapshot_of(warehouse)
        self._ids = warehouse.column(site.SUBMISSION_IDS)
        self._board_only = warehouse.rows(site.BOARD_ONLY_COUNTS)
        self._settings = self._bodies(site.RUN_SETTINGS)
        self._why_no_result = {row["submission_id"]: row["reason"] for row in warehouse.each(site.WITHOUT_RESULT)}
        # A file of submissions is named after its first id. Results seen only on a published ranking (board-only) have
        # no id, and go into one file per definition (benchmark problem).
        self.first_ids = self._ids[::_PER_FILE]
        self.board_keys = [addresses.definition(row["definition"]) for row in self._board_only]

    def __iter__(self) -> Iterator[DataFile]:
        for start in range(0, len(self._ids), _PER_BATCH):
            ids = self._ids[start : start + _PER_BATCH]
            batch = Batch(ids[0], ids[-1])
            details, runs = self._details.of(batch), self._bodies(site.RUN_MANIFESTS, *batch)
            pairs = with_first_place(self._warehouse, batch)
            for at in range(0, len(details), _PER_FILE):
                yield f"submissions/{ids[at]}", self._pages(details[at : at + _PER_FILE], pairs, runs)
        for batch in _batches(self._board_only):
            pairs = with_first_place(self._warehouse, batch)
            for name, details in grouped(self._details.of(batch), itemgetter("definition")).items():
                yield f"board-only/{self._addresses.definition(name)}", self._pages(details, pairs, {})

    def _pages(self, details: Iterable[Row], pairs: dict[tuple[object, ...], list[Row]], runs: dict[str, str]) -> Row:
        # The file compresses far better if similar pages are next to each other.
        in_order = sorted(details, key=lambda row: (row["run_digest"] in runs, spell_group(row)))
        return {
            self._addresses.result(row): self._page(row, pairs[result_key(row)], runs.get(row["run_digest"]))
            for row in in_order
        }

    def _page(self, row: Row, pair: list[Row], run: str | None) -> Row:
        reason = row["ineligible_reason"]
        as_json = orjson.dumps([{name: row[name] for name in shown_columns(row)}], option=_AS_SHOW_WRITES).decode()
        cited = cite(row, row["run_digest"], self.snapshot, self._addresses.permalink(row))
        entry = None if row["rank"] else self._addresses.entry(row)
        page = {
            "title": printable(result_title(row)),
            "group": printable(spell_group(row)),
            "user": self._addresses.user(user_of(row)),
            "definition": self._addresses.definition(row["definition"]),
            "stack": self._addresses.stack(row),
            "unranked": reason and f"This result is not ranked: {spell_ineligible(reason)}.",
            "is_incomplete": row["definition"] and not row["is_complete"],
            "entry": entry and self._addresses.result(entry),
            "sections": {
                title: [(printable(label), printable(text)) for label, text in lines]
                for title, lines in sections(row).items()
            },
            "comparison": self._comparison(pair),
            "manifest": run and _json_text(manifest_lines(run_page_json(run, self._settings.get))),
            "why_no_manifest": None if run else self._why_no_manifest(row),
            "citation": printable(cited["citation"]),
            "json": _json_text(as_json.split("\n")),
        }
        return {name: value for name, value in page.items() if value}

    def _comparison(self, pair: list[Row]) -> Row:
        has_rival = result_key(pair[0]) != result_key(pair[-1])
        return {
            "verdict": pair[0]["verdict"],
            "rival": self._addresses.result(pair[1]) if has_rival else None,
            "lines": [list(map(printable, line)) for line in comparison_lines(pair)] if has_rival else [],
            "footnote": estimate_footnote(pair) if has_rival else "",
            "is_first": pair[0]["rank"] == 1,
        }

    def _why_no_manifest(self, row: Row) -> str:
        key = row["submission_id"]
        reason = BOARD_ONLY if key is None else printable(why_no_manifests(row, self._why_no_result.get(key)))
        return f"{reason[0].upper()}{reason[1:]}."

    def _bodies(self, query: str, *parameters: object) -> dict[str, str]:
        return {row["digest"]: row["body"] for row in self._warehouse.rows(query, *parameters)}


def _batches(counts: Iterable[Row]) -> Iterator[Batch]:
    names, size = [], 0
    for row in counts:
        names.append(row["definition"])
        if (size := size + row["count"]) >= _PER_BATCH:
            yield Batch(names[0], names[-1])
            names, size = [], 0
    if names:
        yield Batch(names[0], names[-1])


def _json_text(lines: list[str]) -> str:
    return "\n".join(lines if all(map(str.isprintable, lines)) else map(printable_json, lines))
