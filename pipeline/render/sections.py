"""Describes a result for `pipeline show` and the report, in the same sections as the KernelIndex site's run pages."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from math import inf

from pipeline.queries.connection import Row
from pipeline.text import formatting
from pipeline.text.formatting import (
    counted,
    spell_day,
    spell_gap,
    spell_latency,
    spell_minute,
    spell_score,
    spell_speedup,
)
from pipeline.text.sql_values import as_text
from sources.known import LEADERBOARD, source_named

# A label and its text. A line with an empty label is a plain sentence, and a line without text is left out.
Line = tuple[str, str | None]

_METHODS = {"exact": "exact, from per-case timings", "estimate": "estimate, since per-case timings are not public"}
_NOT_A_CHANGE = {"version", "valid_from", "valid_to", "source"}


def result_title(row: Row) -> str:
    what = "Board entry" if row["submission_id"] is None else f"Submission {row['submission_id']}"
    return f"{what} by {row['username']}"


def sections(row: Row) -> dict[str, list[tuple[str, str]]]:
    parts: dict[str, Iterable[Line]] = {
        "Primary measurement": _primary(row),
        "Recomputed": _recomputed(row),
        "Identity": _identity(row),
        "Correctness": _correctness(row),
        "Workload": _workload(row),
        "Measurements": _measurements(row),
        "Protocol": _protocol(row),
        "Environment": _environment(row),
        "Artifacts": [("", "No artifacts published with this run.")],
        "Replications and notes": _notes(row),
        "History": _history(row),
        "Source": _sources(row),
    }
    if row["submission_id"] is None:  # We saw only a row of a published ranking, which has no data for these sections.
        del parts["Correctness"], parts["Artifacts"], parts["Replications and notes"]
    return {
        title: [(label, text) for label, text in lines if text] or [("", "Not known.")]
        for title, lines in parts.items()
    }


def _primary(row: Row) -> Iterator[Line]:
    if row["latency_ms"]:
        warning = ", under the speed-of-light bound" if row["is_below_bound"] else ""
        yield "latency", f"{spell_latency(row['latency_ms'])} geometric mean{warning}"
    if row["published_sol_score"] is not None:
        yield "score", f"SOL {spell_score(row['published_sol_score'])}"
    if row["listed_latency_ms"] is not None:
        score = "no score" if row["listed_sol_score"] is None else f"SOL {spell_score(row['listed_sol_score'])}"
        listed = f"{score} at {spell_latency(row['listed_latency_ms'])}"
        yield "rescored", f"A board shows these figures. The manifest and digests are of the earlier {listed}."
    elif row["published_avg_speedup"] is not None:
        listed = spell_speedup(row["published_avg_speedup"])
        # The site may have listed either the arithmetic or the geometric mean. If the listed figure prints the same as
        # our geometric mean, we cannot tell which it is, and say only "mean".
        is_alike = row["recomputed_speedup"] is not None and listed == spell_speedup(row["recomputed_speedup"])
        mean = "mean" if is_alike else "arithmetic mean"
        yield "speedup", f"{listed} the scoring baseline ({mean} of the cases, as listed)"
    if faster := formatting.spell_cases_faster(row):
        yield "cases", f"{faster} cases faster"
    yield "board rank", formatting.spell_rank(row)
    if row["latency_rank"]:
        rivals = "in its comparison group" if row["is_complete"] else "among the runs on record"
        yield "latency rank", f"Rank {row['latency_rank']} {rivals} (source-native comparison)"
    if row["gap_to_first"] is not None and row["rank"] != 1:
        gap = f"{spell_gap(abs(row['gap_to_first']))} {'behind' if row['gap_to_first'] >= 0 else 'above'}"
        first = f"SOL {spell_score(row['first_sol_score'])} at {spell_latency(row['first_latency_ms'] or 0)}"
        caveat = "" if row["is_complete"] else ", the best on record"
        yield "gap to first", f"{gap} {row['first_username']} ({first}){caveat}"
    elif row["rank"]:
        yield "gap to first", "none: this is first place" if row["is_complete"] else "not known"
    yield "observed", row["observed_at"] and spell_day(row["observed_at"])


def _recomputed(row: Row) -> Iterator[Line]:
    if row["recomputed_sol_score"] is not None:
        yield "score", f"{spell_score(row['recomputed_sol_score'])} ({_METHODS[row['score_method']]})"
    yield "interval", formatting.spell_interval(row)
    if row["recomputed_speedup"] is not None:
        speedup = spell_speedup(row["recomputed_speedup"])
        caveat = "as on the boards" if row["is_correct"] else "but the latency omits those that failed"
        yield "speedup", f"{speedup} the scoring baseline (geometric mean of the cases, {caveat})"
    if row["score_method"] == "exact":
        faster = sum((case["latency_ms"] or inf) < (case["baseline_ms"] or 0) for case in row["cases"])
        yield "cases", f"{faster}/{len(row['cases'])} cases faster"
    if row["recomputed_sol_score"] is None:
        yield "", f"No score without {'bounds for this definition and GPU' if row['latency_ms'] else 'a latency'}."


def _identity(row: Row) -> Iterator[Line]:
    yield "implementation", row["username"]
    yield "project", row["username"]
    yield "user id", as_text(row["user_id"])
    if row["board_submission_id"] != row["submission_id"]:
        yield "id on the board", as_text(row["board_submission_id"])
    if row["submission_id"] is None:
        yield "", "Known only from a board, so it has no submission id and no digests."
        return
    yield "revision", f"submission-{row['submission_id']}"
    yield "external id", f"submission/{row['submission_id']}"
    yield "run digest", row["run_digest"]
    yield "revision digest", row["implementation_digest"]
    yield "comparison key", row["comparison_key"] or row["stated_comparison_key"]


def _correctness(row: Row) -> Iterator[Line]:
    yield "status", row["status"]
    if row["is_correct"] is not None:
        passed = "Marked passed by the source; the correctness policy was not published."
        yield "verdict", passed if row["is_correct"] else "Marked incorrect by the source."
    if row["is_disqualified"]:
        when = row["disqualified_at"] and spell_day(row["disqualified_at"])
        details = filter(None, [when, row["disqualification_source"], row["disqualification_reason"]])
        yield row["ineligible_reason"], " · ".join(details) or "no reason given"


def _workload(row: Row) -> Iterator[Line]:
    yield "definition", row["definition"]
    yield "collection", row["collection"]
    if size := row["case_count"] or row["fast_1_total"]:
        yield "suite", f"suite of {counted(size, 'case')} · geometric mean latency"
    # The correctness rules come from the suite of cases. A result loaded from a KernelIndex page has no suite, so use
    # the rules in its benchmark protocol, which also name the comparator.
    correctness = row["correctness"] or (row["protocol"] or {}).get("correctness", {})
    yield "comparator", correctness.get("comparator")
    yield "description", correctness.get("description")
    yield "suite digest", row["workload_digest"]
    yield "operation digest", row["operation_digest"]


def _measurements(row: Row) -> Iterator[Line]:
    means = {"latency": "latency_ms", "scoring baseline": "baseline_geomean_ms", "speed of light": "sol_geomean_ms"}
    for label, column in means.items():
        if row[column] and (column == "latency_ms" or row["recomputed_speedup"]):
            yield label, f"{spell_latency(row[column])} geometric mean"
    for case, shape in zip(row["cases"], formatting.spell_shapes(row["cases"]), strict=True):
        timing = "failed or missing" if case["latency_ms"] is None else spell_latency(case["latency_ms"])
        score = "" if case["recomputed_sol_score"] is None else f" · SOL {spell_score(case['recomputed_sol_score'])}"
        yield f"case {case['case_index']}", f"{timing}{score} · {shape}"


def _protocol(row: Row) -> Iterator[Line]:
    if (spec := row["protocol"]) is None:
        yield "stack", row["stack_version"]
        return
    harness, measurement = spec.get("harness", {}), spec.get("measurement", {})
    statistic = measurement.get("primaryStatistic")
    yield "harness", " ".join(filter(None, [harness.get("name"), harness.get("version")]))
    yield "timer", measurement.get("timer")
    yield "statistic", "geometric mean" if statistic == "mean" else statistic
    yield "checked against", spec.get("correctness", {}).get("reference")
    yield "comparability", spec.get("comparability", {}).get("family")
    yield "digest", row["protocol_digest"]


def _environment(row: Row) -> Iterator[Line]:
    hardware = (row["environment"] or {}).get("hardware")
    yield "gpu", f"{hardware['product']} ({hardware['architecture']})" if hardware else row["gpu"]
    yield "worker", row["worker"]
    yield "digest", row["environment_digest"]


def _notes(row: Row) -> Iterator[Line]:
    for note in row["notes"]:
        yield spell_minute(note["noted_at"]), f"{note['kind']}: {note['text']}"
    if not row["notes"]:
        yield "", "No attestations yet."


def _history(row: Row) -> Iterator[Line]:
    if row["submitted_at"]:
        yield spell_minute(row["submitted_at"]), "submitted"
    for first in row["history"][:1]:
        yield spell_minute(first["valid_from"]), f"first read, as {first['status']}"
    for before, after in pairwise(row["history"]):
        changes = [
            f"{name} {as_text(before[name]) or 'none'} → {as_text(value) or 'none'}"
            for name, value in after.items()
            if name not in _NOT_A_CHANGE and value != before[name]
        ]
        summary = "; ".join(changes) or "details changed"
        yield spell_minute(after["valid_from"]), f"version {after['version']}: {summary}"


def _sources(row: Row) -> Iterator[Line]:
    yield "results of", LEADERBOARD.title
    for source in row["sources"]:
        yield source["format"], f"read {spell_day(source['read_at'])} from {source['location'] or source['source']}"
        stated = [
            source["stated_run_id"] and f"run {source['stated_run_id']}",
            source["stated_rank"] and f"Rank {source['stated_rank']} among the runs that it holds",
            source["stated_published_at"] and f"published {spell_day(source['stated_published_at'])}",
        ]
        yield source_named(source["source"]).title, " · ".join(filter(None, stated))
