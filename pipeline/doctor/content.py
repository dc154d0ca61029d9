"""The checks that `pipeline doctor` makes on a sample of API replies, once they are loaded in a temporary warehouse."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pydantic import BaseModel

from pipeline.doctor.sample import Sample, is_unexpected_reply
from pipeline.doctor.verdict import REPORT, Verdict, not_checked
from pipeline.normalize.lost_fields import WATCHED, watched_rows
from pipeline.queries.connection import Warehouse
from pipeline.text.formatting import counted, first_few
from schemas.records import CollectionBoard, KernelBoard

_Board = KernelBoard | CollectionBoard

# The first published rank that our sort key, the macro `rank_order`, would put above the rank before it. The parameters
# are a board's ranks, scores and submission times.
_FIRST_MISPLACED = """
    with entrants as (
        select unnest(?::bigint[]) as rank, rank_order(unnest(?::double[]), unnest(?::timestamp[])) as sort_key
    )
    select rank from entrants qualify sort_key > lag(sort_key) over (order by rank) order by rank limit 1"""

# Counts submissions by whether the published speedup equals the geometric mean that we recompute, or is above it (as an
# arithmetic mean would be) or below. Kernels with one case are left out, since there the two means are equal.
_SPEEDUPS = """
    select
        case
            when is_geometric_speedup(published_avg_speedup, recomputed_speedup, latency_ms) then 'geometric'
            when published_avg_speedup > recomputed_speedup then 'above'
            else 'below'
        end as side,
        count(*) as count
    from submissions
    inner join definitions using (definition)
    where is_eligible and case_count > 1 and published_avg_speedup is not null and recomputed_speedup is not null
    group by side
    order by count desc, side"""


def check_fields(sample: Sample, unusable: Sequence[str], warehouse: Warehouse | None) -> Verdict:
    """`unusable` holds the reasons why replies had most of their rows rejected when the sample was loaded."""
    faults = [str(failure) for failure in sample.failures if is_unexpected_reply(failure)]
    faults += [*unusable, *(f"{name} is missing or null" for name in _missing_fields(sample))]
    new = warehouse.column("select distinct subject || '.' || field from drift order by 1") if warehouse else []
    news = f" New fields: {first_few(new)}." if new else ""
    if faults:
        seen = first_few(list(dict.fromkeys(faults)), "; ")
        return Verdict("fault", f"{seen}.{news} An ingest would lose or misread such rows: upgrade, or {REPORT}.")
    if warehouse is None:
        return not_checked("no reply came")
    if rejected := warehouse.column("select reason from quarantine order by reason"):
        return Verdict(
            "warning",
            f"{counted(len(rejected), 'row')} could not be read ({rejected[0]}).{news} An ingest sets such rows aside "
            "in the view `quarantine`, loads the rest, and exits 3.",
        )
    if new:
        return Verdict("warning", f"{news.strip()} Their values are archived, but reach no view. Nothing needs doing.")
    if not any(fetch.rows for fetch in sample.kernels.values()):
        return not_checked("no submission was read")
    return Verdict("ok", "Every field that is needed came, and none is new.")


def check_ranks(sample: Sample, warehouse: Warehouse) -> Verdict:
    records = (record for reply in sample.replies for record in reply.records)
    boards = {_name(board): board for board in records if isinstance(board, _Board) and len(board.rows) > 1}
    if faults := [f"{name}, {fault}" for name, board in boards.items() if (fault := _misranked(board, warehouse))]:
        return Verdict(
            "fault",
            f"Our rule, by score and then the newer first, does not give the order of {len(faults)} of "
            f"{counted(len(boards), 'board')}: on {faults[0]}. Our ranks would differ from the site's: {REPORT}.",
        )
    if not any(isinstance(board, KernelBoard) for board in boards.values()):
        return not_checked("no kernel's board with two entrants was read")
    entrants = sum(len(board.rows) for board in boards.values())
    return Verdict("ok", f"Our rule gives the published order of {entrants:,} rows on {counted(len(boards), 'board')}.")


def check_speedup(warehouse: Warehouse) -> Verdict:
    if not (sides := warehouse.rows(_SPEEDUPS)):
        return not_checked("no submission with a speedup and several cases was read")
    side, share = sides[0]["side"], f"In {sides[0]['count']} of {counted(sum(row['count'] for row in sides), 'row')}"
    if side == "above":
        return Verdict(
            "ok", f"{share} the listed speedup fits the arithmetic mean of the cases, which recomputed scores rely on."
        )
    if side == "geometric":
        return Verdict(
            "warning",
            f"{share} the listed speedup is the geometric mean, not the arithmetic one. It then tells nothing about "
            "the cases, so recomputed scores are rougher and `score_checks` proves less. Ranks are not affected.",
        )
    return Verdict(
        "warning",
        f"{share} the listed speedup is under the geometric mean, which no mean that we know can be. Do not rely on "
        f"recomputed speedups and scores, and {REPORT}. Ranks are not affected.",
    )


def check_scores(warehouse: Warehouse) -> Verdict:
    rows = warehouse.rows("from score_checks where is_possible is not null order by submission_id")
    if not rows:
        return not_checked("no submission with a score and bounds was read")
    if impossible := [str(row["submission_id"]) for row in rows if not row["is_possible"]]:
        return Verdict(
            "warning",
            f"{len(impossible)} of {counted(len(rows), 'score')} cannot come from their latency and today's bounds: "
            f"submissions {first_few(impossible)}. Bounds may have moved since they were scored. Ranks use the "
            f"published scores and are not affected. If most are named, the formula has changed: {REPORT}.",
        )
    return Verdict("ok", f"Of {counted(len(rows), 'score')}, none is impossible for its latency and bounds.")


def _missing_fields(sample: Sample) -> Iterator[str]:
    """The optional fields that we rely on and that are null in most sampled rows.

    A job notices only a field that it used to get and no longer does, so a first ingest would not report these.
    """
    rows: defaultdict[type[BaseModel], list[BaseModel]] = defaultdict(list)
    for reply in sample.replies:
        for row in watched_rows(reply.records, reply.is_listing, reply.location):
            rows[type(row)].append(row)
    for model, found in rows.items():
        for name in WATCHED[model].split():
            if 2 * sum(getattr(row, name) is None for row in found) > len(found):
                yield f"{model.__name__}.{name}"


def _name(board: _Board) -> str:
    owner = f"kernel {board.head.kernel_id}" if isinstance(board, KernelBoard) else board.head.collection_name
    return f"{owner} ({board.head.gpu_type}, {board.head.evaluation_stack_version})"


def _misranked(board: _Board, warehouse: Warehouse) -> str | None:
    rows = sorted(board.rows, key=lambda row: row.rank)
    ranks = [row.rank for row in rows]
    if isinstance(board, KernelBoard):
        if len({row.user_id for row in rows}) < len(rows):
            return "a user has several places"
        if not board.unread_users and ranks != list(range(1, len(rows) + 1)):
            return "the ranks are not 1, 2, 3 and so on"
    # Time breaks ties only on a kernel's board. A collection's scores are rounded, so equal scores may not be a tie.
    times = [row.submitted_at if isinstance(board, KernelBoard) else None for row in rows]
    misplaced = warehouse.column(_FIRST_MISPLACED, ranks, [row.sol_score for row in rows], times)
    return f"rank {misplaced[0]} belongs above the row before it" if misplaced else None
