"""Resolves a reference that a user typed: a submission id, a KernelIndex run id, or a digest (a manifest's hash).

The start of a run id or a digest is enough. KernelIndex is a site that republishes results, each on its own run page.
"""

import re
from itertools import zip_longest
from typing import NamedTuple

from pipeline.queries.connection import Row, Warehouse
from pipeline.queries.lookup import SUBMISSION_ADDRESS, EmptyWarehouseError
from pipeline.text.formatting import FEW, first_few
from pipeline.text.name_matching import ambiguous
from schemas.errors import UsageError

COMPARISON_KEY = "comparison key"
# The columns that identify a result. submission_id is not enough, since a result known only from a board has none.
ENTRY_COLUMNS = "submission_id, definition, gpu, stack_version, user_id, username"

_ID = re.compile(r"(#|(?:sol-)?submission[-/ ])?([0-9]{1,18})")
_DIGEST = re.compile(r"(?:sha256:)?([0-9a-f]{1,64}) *(?:…|\.\.\.)?")
_RUN_ID = re.compile(r"(?:run |\S*/runs/)?([0-9a-f]{8}[-0-9a-f]{0,28})/?")
# A number with fewer digits is only looked up as an id, so that a mistyped id does not match the start of a digest.
_DIGITS_OF_A_DIGEST = 8
_SHOWN_LENGTH = len("sha256:") + 16
# Every known digest, even of manifests that we lack, and every comparison key (a hash that comparable runs share).
DIGESTS = f"""(
    select digest, kind, submission_id from facts.manifests
    union all select comparison_key, '{COMPARISON_KEY}', null from facts.runs
    union all select comparison_key, '{COMPARISON_KEY}', null from core.checked_claims where not is_refuted
    union all select workload_digest, 'WorkloadSuite', null from core.republished_runs
    union all select implementation_digest, 'ImplementationRevision', submission_id from facts.republished_claims
)"""


class Reference(NamedTuple):
    submission_id: int | None  # None for a digest that submissions share, or a result known only from a board.
    digest: str | None = None
    kind: str | None = None
    entry: Row | None = None  # The ENTRY_COLUMNS of a result known only from a board.

    @classmethod
    def of_entry(cls, entry: Row) -> "Reference":
        return cls(entry["submission_id"], entry=entry if entry["submission_id"] is None else None)


def looks_like_reference(text: str) -> bool:
    wanted = _plain(text)
    return bool(_ID.fullmatch(wanted) or _DIGEST.fullmatch(wanted) or _RUN_ID.fullmatch(wanted))


def find_reference(warehouse: Warehouse, text: str, definition: str | None = None) -> Reference:
    """Finds what `text` names. The ids on boards repeat across kernels, so `definition` says whose board to search."""
    wanted = _plain(text)
    as_id, as_digest, as_run_id = (pattern.fullmatch(wanted) for pattern in (_ID, _DIGEST, _RUN_ID))
    if as_id and (found := _by_id(warehouse, int(as_id[2]), definition)):
        return found
    anything = "select 1 from core.scored_submissions union all select 1 from core.known_definitions limit 1"
    if not warehouse.rows(anything):
        raise EmptyWarehouseError("submissions")
    if as_id and (as_digest is None or len(wanted) < _DIGITS_OF_A_DIGEST):
        raise _unknown_id(warehouse, int(as_id[2]))

    fitting = _by_digest(warehouse, f"sha256:{as_digest[1]}") if as_digest else []
    runs = _by_run_id(warehouse, as_run_id[1]) if as_run_id else []
    if len(fitting + runs) > 1:
        raise ambiguous(text, "digest" if fitting else "run", [_label(reference) for reference in fitting + runs])
    if fitting or runs:
        return (fitting or runs)[0]
    if as_id:
        raise _unknown_id(warehouse, int(as_id[2]))
    if as_digest:
        raise _unknown_digest(warehouse, f"sha256:{as_digest[1]}")
    if as_run_id:
        raise _unknown_run_id(warehouse, as_run_id[1])
    raise UsageError(
        f"{text!r} is neither a submission's id nor a digest; `pipeline board KERNEL` lists ids, and USER@KERNEL "
        "names a user's entry"
    )


def submission_of(reference: Reference) -> int:
    if reference.entry:
        raise UsageError(f"{_label(reference)} is known only from a board, so it has no submission and no manifests")
    if reference.submission_id is None:
        raise UsageError(f"{_label(reference)} belongs to no single submission; give an id or a run digest")
    return reference.submission_id


def _plain(text: str) -> str:
    """Lowers the case of the text, and turns a submission's URL into an id such as "#123"."""
    address = SUBMISSION_ADDRESS.fullmatch(text.strip())
    return f"#{address[1]}" if address else text.strip().lower()


def _by_id(warehouse: Warehouse, wanted: int, definition: str | None) -> Reference | None:
    """Looks for a submission with this id, and then for a row of a published board, which has ids of its own.

    If the submission is on another kernel than `definition`, a row of that definition's board is preferred.
    """
    submissions = warehouse.select("core.scored_submissions", "definition", submission_id=wanted)
    if submissions and definition in (None, submissions[0]["definition"]):
        return Reference(wanted)
    entries = warehouse.select("leaderboard", ENTRY_COLUMNS, "definition, stack_version", board_submission_id=wanted)
    entries[:] = [entry for entry in entries if definition in (None, entry["definition"])]
    if len(entries) > 1:
        raise ambiguous(str(wanted), "board row", [_label(Reference(None, entry=entry)) for entry in entries])
    if entries:
        return Reference.of_entry(entries[0])
    return Reference(wanted) if submissions else None


def _by_digest(warehouse: Warehouse, prefix: str) -> list[Reference]:
    """The digests and comparison keys that start with `prefix`.

    A run page gives only the start of a comparison key, such as sha256:ab12, so that key also matches a longer prefix,
    such as sha256:ab12cd. If the whole key matches too, only the whole key is returned.
    """
    query = f"""select distinct submission_id, digest, kind from {DIGESTS}
        where starts_with(digest, $1) or (kind = '{COMPARISON_KEY}' and starts_with($1, digest)) order by digest"""
    rows = warehouse.rows(query, prefix)
    return [
        Reference(**row)
        for row, following in zip_longest(rows, rows[1:])
        if not (following and following["digest"] != row["digest"] and following["digest"].startswith(row["digest"]))
    ]


def _by_run_id(warehouse: Warehouse, prefix: str) -> list[Reference]:
    query = """select distinct submission_id from core.checked_claims
        where not is_refuted and starts_with(run_id, ?) order by submission_id"""
    return [Reference(submission_id) for submission_id in warehouse.column(query, prefix)]


def _label(reference: Reference) -> str:
    if reference.entry:
        return f"{reference.entry['username']}@{reference.entry['definition']}"
    if reference.digest is None:
        return f"submission {reference.submission_id}"
    owner = "" if reference.submission_id is None else f" of submission {reference.submission_id}"
    return f"{reference.digest[:_SHOWN_LENGTH]}… ({reference.kind}{owner})"


def _unknown_id(warehouse: Warehouse, wanted: int) -> Exception:
    query = "select submission_id from core.scored_submissions order by abs(submission_id - ?::hugeint), 1 limit ?"
    ids = ", ".join(map(str, warehouse.column(query, wanted, FEW)))
    if not ids:
        return EmptyWarehouseError("submissions")
    return UsageError(f"no submission has the id {wanted}; the nearest are {ids} (for a digest, put sha256: in front)")


def _unknown_run_id(warehouse: Warehouse, wanted: str) -> UsageError:
    """A run page saved as text has only the start of its run id, a timestamp that many runs share. If `wanted` begins
    with such a start, the error names that page as a hint, since it may be about another run."""
    query = "select distinct submission_id::varchar from core.checked_claims where starts_with(?, run_id) order by 1"
    ids = first_few(warehouse.column(query, wanted))
    hint = ids and f"; its start is on the page of submission {ids}"
    return UsageError(f"no loaded page or export states the run id {wanted}{hint}")


def _unknown_digest(warehouse: Warehouse, prefix: str) -> UsageError:
    query = f"select distinct * from {DIGESTS} order by levenshtein(left(digest, length($1)), $1), digest limit 3"
    rows = warehouse.rows(query, prefix[:_SHOWN_LENGTH])
    labels = ", ".join(_label(Reference(**row)) for row in rows if row["digest"])
    return UsageError(f"no digest starts with {prefix}" + (f"; the nearest are {labels}" if labels else ""))
