"""Gathers all that is known about results, in batches: a single result for `show`, thousands for the report.

A result is a submission, or a row of a published board that matches no known submission ("board-only"). A submission's
figures come from the site's listing of submissions, unless a board has shown newer figures since.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, partial
from operator import itemgetter
from typing import Any, NamedTuple, Self

from pipeline.queries.connection import Row, Warehouse
from pipeline.queries.manifests import shared_spec
from pipeline.queries.references import ENTRY_COLUMNS
from sources.known import LEADERBOARD

ResultKey = tuple[Any, ...]

result_key = itemgetter(*ENTRY_COLUMNS.split(", "))

_board_row_key = itemgetter("definition", "gpu", "stack_version", "user_id", "published_sol_score")

_figures = itemgetter("published_sol_score", "latency_ms")

LISTED = ("listed_sol_score", "listed_latency_ms")  # Set only if a board has shown newer figures than the listing.
INTERVAL = ("score_low", "score_high", "is_possible")
_SIZES = ("case_count", "baseline_geomean_ms", "sol_geomean_ms")
_HISTORY = """
    select * exclude (definition, user_id, username, document) from submission_history where {} order by version
"""
_NOTES = "select submission_id, noted_at, kind, text, run_digest from notes where {} order by note_id"
# Reads from NVIDIA's own site sort before reads from a republisher, such as KernelIndex.
_PROVENANCE = "from provenance where {} order by source <> ?, read_at desc, format"
_CASES = """
    select submission_id, case_index, axes, latency_ms, case_results.baseline_ms, case_results.sol_ms,
        published_sol_score, recomputed_sol_score
    from case_results inner join cases using (definition, case_index) where {} order by case_index
"""
_INTERVALS = f"select submission_id, {', '.join(INTERVAL)} from score_checks where {{}}"
_NEWER_VERSIONS = f"""
    select submission_id, is_below_bound, {", ".join(INTERVAL)}
    from result_checks inner join (select submission_id, is_below_bound from core.results) using (submission_id)
    where {{}} and submission_id in ?
"""
_BOARD_INTERVALS = "from result_checks where {}"
# Runs share a comparison key (a hash) if their latencies may be compared. We can compute the key only once the
# definition is loaded. Until then we show its first characters, which are all that KernelIndex's page for a run gives.
_STATED_KEYS = "select run_digest, max(comparison_key) || '…' as key from facts.republished_claims group by run_digest"
_BOARD_READS = """
    select distinct on (document) *, adapter as format from core.reads
    where document in (select document from leaderboard where {}) order by read_at desc
"""


class Batch(NamedTuple):
    """An inclusive range of submission ids (ints), or of definition names (strings) for board-only results."""

    first: int | str
    last: int | str

    @classmethod
    def around(cls, result: Mapping[str, Any]) -> Self:
        """The smallest batch that contains the result."""
        only = result["definition"] if result["submission_id"] is None else result["submission_id"]
        return cls(only, only)

    @property
    def is_board_only(self) -> bool:
        return isinstance(self.first, str)

    @property
    def condition(self) -> str:
        """A SQL condition that selects the batch. Bind `first` and `last` to its two placeholders."""
        return f"{'submission_id is null and definition' if self.is_board_only else 'submission_id'} between ? and ?"


class Details:
    def __init__(self, warehouse: Warehouse) -> None:
        self._warehouse = warehouse
        self._spec = cache(partial(shared_spec, warehouse))
        sizes = warehouse.select("definitions", ", ".join(["definition", *_SIZES]))
        self._sizes = {row.pop("definition"): row for row in sizes}
        self._stated_keys = {row["run_digest"]: row["key"] for row in warehouse.rows(_STATED_KEYS)}

    def of(self, batch: Batch) -> list[Row]:
        """A row for each result in the batch.

        It has the columns of the views `submissions` and `placings`, how and on what hardware the result was timed,
        lists of test cases, notes, history and sources, and the lowest and highest score that its figures allow.
        """
        placings = {result_key(row): row for row in self._rows("from placings where {}", batch)}
        results = self._board_rows(batch) if batch.is_board_only else self._submissions(batch, placings)
        return [self._detail(row, placings[result_key(row)], related) for row, related in results]

    def _detail(self, row: Row, placing: Row, related: Row) -> Row:
        return {
            **row,
            **placing,
            **self._sizes.get(row["definition"], dict.fromkeys(_SIZES)),
            "stated_comparison_key": None if row["comparison_key"] else self._stated_keys.get(row["run_digest"]),
            "correctness": self._spec(row["workload_digest"]).get("correctness"),
            "protocol": self._spec(row["protocol_digest"]) or None,
            "environment": self._spec(row["environment_digest"]) or None,
            "artifacts": [],
            **{name: related.get(name, []) for name in ("cases", "notes", "history", "sources")},
            **{name: related.get(name) for name in (*INTERVAL, *LISTED)},
        }

    def _submissions(self, batch: Batch, placings: Mapping[ResultKey, Row]) -> Iterable[tuple[Row, Row]]:
        cases, notes, history, intervals = (
            _by_submission(self._rows(query, batch)) for query in (_CASES, _NOTES, _HISTORY, _INTERVALS)
        )
        sources = _by_submission(self._rows(_PROVENANCE, batch, LEADERBOARD.name))
        rows = self._rows("from submissions where {} order by submission_id", batch)
        # If the site has recomputed scores, a board may show a newer score or latency than the listing. The newer
        # figures, from `placings`, are the ones printed, so the score's interval and is_below_bound must use them too.
        outdated = [row["submission_id"] for row in rows if _figures(row) != _figures(placings[result_key(row)])]
        newer = _by_submission(self._rows(_NEWER_VERSIONS, batch, outdated)) if outdated else {}
        for row in rows:
            key = row["submission_id"]
            related = {"notes": notes[key], "history": history[key], "sources": sources[key]}
            related["cases"] = cases[key] if row["score_method"] != "estimate" else []
            related |= next(iter(intervals[key]), {})
            for version in newer.get(key, ()):
                related |= version | dict(zip(LISTED, _figures(row), strict=True))
                row["is_below_bound"] = version["is_below_bound"]
            yield row, related

    def _board_rows(self, batch: Batch) -> Iterable[tuple[Row, Row]]:
        """Board-only results, with the columns of `submissions` and `provenance`. What a board lacks is None."""
        columns = self._warehouse.rows("from submissions limit 0").columns
        source_columns = self._warehouse.rows("select * exclude (submission_id) from provenance limit 0").columns
        reads = {read["document"]: read for read in self._rows(_BOARD_READS, batch)}
        intervals = {_board_row_key(row): row for row in self._rows(_BOARD_INTERVALS, batch)}
        for ranked in self._rows("from leaderboard where {} order by definition, gpu, stack_version, rank", batch):
            read = reads[ranked["document"]]
            row = {name: ranked.get(name) for name in columns} | {"is_eligible": True, "source": read["source"]}
            yield row, {"sources": [{name: read.get(name) for name in source_columns}]} | intervals[_board_row_key(row)]

    def _rows(self, query: str, batch: Batch, *parameters: object) -> list[Row]:
        return self._warehouse.rows(query.format(batch.condition), *batch, *parameters)


def _by_submission(rows: Iterable[Row]) -> dict[int, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.pop("submission_id")].append(row)
    return groups
