"""Reject a reply from the API when a field that the API always sent is now missing from most of its rows.

Validating single rows cannot detect this, because each of these fields is null in some good rows.
"""

from collections.abc import Iterator, Sequence
from operator import attrgetter

from pydantic import BaseModel

from pipeline.normalize.current_read import CurrentRead
from schemas import api
from schemas.records import CollectionBoard, KernelBoard, Record, Rejected
from warehouse.known_state import KnownState
from warehouse.loading import BulkLoader

WATCHED: dict[type[BaseModel], str] = {
    api.Submission: "user_id kernel_id is_correct sol_score latency_ms avg_speedup fast_1_count gpu_type worker_id "
    "evaluation_stack_version is_disqualified submitted_at finished_at",
    api.KernelBoardRow: "submitted_at",
    api.Workload: "baseline_latency_ms sol_ms",
    api.KernelSummary: "tags submission_count",
}


class LostFields:
    def __init__(self, known: KnownState, loader: BulkLoader) -> None:
        self._known = known
        self._loader = loader
        self._lost_in_listing: list[str] = []

    def checked(self, read: CurrentRead, records: list[Record]) -> list[Record]:
        """Return the records of a reply. If it has lost a field, its rows are replaced by `Rejected` records."""
        if not read.is_listing:
            lost = self._lost(read, records)
        elif read.is_first_page:  # The newest page of submissions decides for all, as older rows may predate the field.
            lost = self._lost_in_listing = self._lost(read, records)
        else:
            lost = self._lost_in_listing
        if not lost:
            return records
        reason = f"{', '.join(lost)}: always came, and is now missing or null"
        return [rejected for record in records for rejected in _rejections(record, reason)]

    def _lost(self, read: CurrentRead, records: list[Record]) -> list[str]:
        if lost := read.once(_lost_from_any_reply, records):
            return lost
        model, row_count, nulls = read.once(_count_nulls, records, read.is_listing, read.location)
        if not row_count:
            return []
        subject = f"{model} {read.log_record.kernel_id}"
        usual = self._known.usual_fields[subject]
        if new := [name for name, count in nulls.items() if not count and name not in usual]:
            usual.update(new)
            self._loader.add("usual_fields", read.fact(subject=subject, fields=new))
        return [name for name, count in nulls.items() if name in usual and 2 * count > row_count]


def _count_nulls(records: list[Record], is_listing: bool, location: str) -> tuple[str, int, dict[str, int]]:
    """The model of the watched rows, how many there are, and how many of them lack each field."""
    if not (rows := list(watched_rows(records, is_listing, location))):
        return "", 0, {}
    model = type(rows[0])
    nulls = {name: list(map(attrgetter(name), rows)).count(None) for name in WATCHED[model].split()}
    return model.__name__, len(rows), nulls


def _lost_from_any_reply(records: list[Record]) -> list[str]:
    """Check the two fields that are required even if no earlier reply had them."""
    modes = [record.submission_mode for record in records if isinstance(record, api.Submission)]
    if 2 * modes.count(None) > len(modes):
        return ["submission_mode"]
    boards = (record for record in records if isinstance(record, KernelBoard | CollectionBoard))
    return ["evaluation_stack_version" for board in boards if board.rows and not board.head.evaluation_stack_version]


def watched_rows(records: list[Record], is_listing: bool, location: str) -> Iterator[BaseModel]:
    """The rows in which every field of `WATCHED` should be filled. A failed submission, say, may have no score."""
    for record in records:
        match record:
            case api.Submission(status="COMPLETED", type="kernel") if is_listing:
                if record.is_correct is not False and not record.is_disqualified:
                    yield record
            case KernelBoard():
                yield from record.rows
            case api.Kernel():
                yield from record.workloads
            case api.KernelSummary() if location.endswith("/kernels"):
                yield record


def _rejections(record: Record, reason: str) -> Sequence[Record]:
    match record:
        case api.Submission():
            return [Rejected.of(f"submission {record.id}", reason, _raw(record), record.id)]
        case KernelBoard() | CollectionBoard():
            return [Rejected.of(f"user {row.user_id}", reason, _raw(row) | {"rank": None}) for row in record.rows]
        case api.KernelSummary():
            return [Rejected.of(f"kernel {record.id}", reason, _raw(record))]
    return [record]


def _raw(row: BaseModel) -> dict[str, object]:
    """The row as it is stored in quarantine, the table of rejected rows.

    `submission_count` is left out because it keeps changing, so the same row would be quarantined again and again.
    `reference` is left out because it is source code.
    """
    return row.model_dump(mode="json", exclude={"submission_count", "reference"}, exclude_unset=True)
