"""Turn the `data` of any API reply into records, with a `Rejected` record for each bad row."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any

from pydantic import BaseModel, TypeAdapter, ValidationError

from schemas import api
from schemas.errors import BadDocumentError, UnrecognisedError
from schemas.records import (
    CollectionBoard,
    CollectionList,
    Drift,
    Json,
    KernelBoard,
    KernelList,
    Record,
    Rejected,
    SubmissionDetail,
)
from schemas.validation import Model, explain, plausible_id, validate

# Fields that we know of and do not keep. Any other field that a model lacks, except review_*, gives a `Drift` record.
_UNUSED_FIELDS: dict[type[BaseModel], str] = {
    api.Kernel: "baseline baseline_latency_ms scoring_baseline",
    api.Collection: "submission_count description kernels",
    api.Submission: "kernel_title collection_id collection_title error_log original_filename started_at "
    "result_available_at run_log profiling_results aggregate_sol_score kernel_submissions scoring_baseline",
    api.KernelBoardRow: "sol_score_diff is_reference",
    api.CollectionBoardRow: "sol_score_diff is_reference",
    api.KernelBoardHead: "kernel_title sol_entry reference_entries rankings",
    api.CollectionBoardHead: "collection_title sol_entry reference_entries rankings",
}
_PAGE_FIELDS = frozenset({"submissions", "total", "offset", "limit"})
# These fields change when other users submit, so they are ignored in deciding whether a bad row was seen before.
_VOLATILE_FIELDS = frozenset({"rank", "sol_score_diff", "submission_count"})
SOURCE_CODE_FIELDS = frozenset({"baseline", "reference", "scoring_baseline"})


def unwrap(reply: object) -> object:
    """The reply without its `data` envelope, if it has one."""
    return reply["data"] if isinstance(reply, dict) and "data" in reply else reply


def reply_kind(data: object) -> str | None:
    """Which endpoint `data` came from, judged by its fields. A single item of a list reply is recognised too."""
    if not isinstance(data, dict):
        return None
    if "rankings" in data and "gpu_type" in data:
        return "kernel board" if "kernel_id" in data else "collection board"
    if "workloads" in data and "inputs" in data:
        return "kernel"
    if "status" in data and "username" in data and ("kernel_id" in data or "kernel_name" in data):
        return "submission"
    if "id" in data and ("kernel_count" in data or "kernel_ids" in data):
        return "collection"
    if "id" in data and "gpu_types" in data:
        return "kernel summary"
    if "total_kernels" in data:
        return "stats"
    for key in ("submissions", "kernels", "collections", "kernel_leaderboards", "collection_leaderboards"):
        if isinstance(data.get(key), list):
            return "leaderboards" if key.endswith("_leaderboards") else key
    match data:
        case {"rankings": [{"kernels_solved": _}, *_]}:
            return "rankings"
    return None


def parse_reply(data: object, where: str = "") -> list[Record]:
    """The records of one reply. In a file with several replies, `where` is the reply's place, such as "line 12"."""
    kind = reply_kind(data)
    if kind is None or not isinstance(data, dict):
        raise UnrecognisedError("not a reply of the SOL-ExecBench API")
    validator = _Validator(where)
    valid = list(_valid_records(validator, kind, data))
    return validator.records + valid


def without_source_code(raw: object) -> object:
    """The row without NVIDIA's source code, which must stay out of the warehouse, even in its table of bad rows."""
    if not isinstance(raw, dict):
        return raw
    return {key: value for key, value in raw.items() if key not in SOURCE_CODE_FIELDS}


class _Validator:
    """Validates rows, and collects `Rejected` records for bad rows and `Drift` records for unknown fields."""

    def __init__(self, where: str) -> None:
        self.prefix = f"{where}: " if where else ""
        self.records: list[Record] = []

    def one(self, model: type[Model], raw: Any, name: str, index: int | None = None) -> Model | None:
        try:
            row = validate(model, raw)
        except ValidationError as error:
            self.reject(model, raw, name if index is None else f"{name}[{index}]", explain(error))
            return None
        self.note_drift(model.__name__, raw, _known_fields(model))
        return row

    def many(self, model: type[Model], data: Json, key: str) -> list[Model]:
        if (rows := _all_if_valid(model, data[key])) is not None:
            return rows
        return [row for index, raw in enumerate(data[key]) if (row := self.one(model, raw, key, index)) is not None]

    def board_rows(self, model: type[Model], data: Json) -> tuple[list[Model], list[int | None]]:
        """The valid ranked rows of a board, and the user ids of the ranked rows that were rejected."""
        if not isinstance(data["rankings"], list):
            raise BadDocumentError("the board's rankings are not a list")
        entrants = {index: raw for index, raw in enumerate(data["rankings"]) if not _is_reference(raw)}
        if (valid := _all_if_valid(model, list(entrants.values()))) is not None:
            return valid, []
        rows = [(raw, self.one(model, raw, "rankings", index)) for index, raw in entrants.items()]
        return [row for _, row in rows if row], [_id_in(raw, "user_id") for raw, row in rows if not row]

    def note_drift(self, subject: str, raw: Json, known: frozenset[str]) -> None:
        if not known.issuperset(raw):
            names = (name.encode(errors="backslashreplace").decode() for name in raw.keys() - known)
            self.records.extend(Drift(subject, name) for name in sorted(names) if not name.startswith("review_"))

    def reject(self, model: type[BaseModel], raw: Any, locator: str, reason: str) -> None:
        submission_id = _id_in(raw, "id") if model is api.Submission else None
        rejected = Rejected.of(self.prefix + locator, reason, without_source_code(raw), submission_id)
        if isinstance(raw, dict) and not _VOLATILE_FIELDS.isdisjoint(raw):
            stable = {name: value for name, value in raw.items() if name not in _VOLATILE_FIELDS}
            rejected = replace(rejected, identity=Rejected.of(locator, reason, stable).raw)
        self.records.append(rejected)


def _id_in(raw: object, field: str) -> int | None:
    return plausible_id(raw.get(field)) if isinstance(raw, dict) else None


def _ids_in(raws: list[object]) -> list[int]:
    return sorted({found for raw in raws if (found := _id_in(raw, "id")) is not None})


def _all_if_valid(model: type[Model], raws: list[Any]) -> list[Model] | None:
    """The fast path: validate a whole list in one call. None if any row is invalid or has an unknown field."""
    try:
        rows: list[Model] = _list_adapter(model).validate_python(raws)
    except ValidationError:
        return None
    return rows if all(map(_known_fields(model).issuperset, raws)) else None


@cache
def _list_adapter(model: Any) -> TypeAdapter[Any]:
    return TypeAdapter(list[model])


@cache
def _known_fields(model: type[BaseModel]) -> frozenset[str]:
    return frozenset(model.model_fields) | frozenset(_UNUSED_FIELDS.get(model, "").split())


def _is_reference(raw: object) -> bool:
    return isinstance(raw, dict) and (raw.get("is_reference") is True or ("rank" in raw and raw["rank"] is None))


def _references(board: Json) -> list[api.ReferenceRow]:
    """A board's unranked rows, such as the baseline. An invalid row affects no rank, so it is dropped silently."""
    apart = board.get("reference_entries")
    rows = {}
    for raw in [*(apart if isinstance(apart, list) else ()), *filter(_is_reference, board["rankings"])]:
        with suppress(ValidationError):
            row = validate(api.ReferenceRow, raw)
            rows[row.username] = row
    return list(rows.values())


def _valid_records(validator: _Validator, kind: str, data: Json) -> Iterator[Record]:
    """Three kinds of reply give no records, since no view needs them: `stats`, `leaderboards` and `rankings`."""
    match kind:
        case "kernels":
            yield from validator.many(api.KernelSummary, data, "kernels")
            yield KernelList(_ids_in(data["kernels"]))
        case "collections":
            yield from validator.many(api.Collection, data, "collections")
            yield CollectionList(_ids_in(data["collections"]))
        case "submissions":
            validator.note_drift("SubmissionPage", data, _PAGE_FIELDS)
            yield from validator.many(api.Submission, data, "submissions")
        case "submission":
            if row := validator.one(api.Submission, data, "submission"):
                is_abridged = not {"worker_id", "avg_speedup", "fast_1_count"} <= data.keys()
                yield SubmissionDetail(row) if is_abridged and row.benchmark_results else row
        case "kernel":
            if kernel := validator.one(api.Kernel, data, "kernel"):
                for workload in data["workloads"]:
                    validator.note_drift("Workload", workload, _known_fields(api.Workload))
                yield kernel
        case "kernel summary":
            if summary := validator.one(api.KernelSummary, data, "kernel"):
                yield summary
        case "collection":
            if collection := validator.one(api.Collection, data, "collection"):
                yield collection
            if isinstance(data.get("kernels"), list):
                yield from validator.many(api.KernelSummary, data, "kernels")
        case "kernel board":
            if kernel_head := validator.one(api.KernelBoardHead, data, "board"):
                yield KernelBoard(kernel_head, *validator.board_rows(api.KernelBoardRow, data), _references(data))
        case "collection board":
            if head := validator.one(api.CollectionBoardHead, data, "board"):
                yield CollectionBoard(head, validator.board_rows(api.CollectionBoardRow, data)[0], _references(data))
