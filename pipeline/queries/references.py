"""Find what an id, a digest or the start of a digest refers to."""

import re
from typing import NamedTuple

from pipeline.naming import ambiguous
from pipeline.queries.connection import Warehouse
from pipeline.queries.lookup import EmptyWarehouseError
from pipeline.spelling import FEW
from schemas.errors import UsageError

COMPARISON_KEY = "comparison key"

_ID = re.compile(r"(#|(?:sol-)?submission[-/ ])?([0-9]{1,18})")
_DIGEST = re.compile(r"(?:sha256:)?([0-9a-f]{1,64}) *(?:…|\.\.\.)?")
# Fewer digits are taken for an id alone: a mistyped id must not find an unrelated digest.
_DIGITS_OF_A_DIGEST = 8
_SHOWN_LENGTH = len("sha256:") + 16
# A run page states a workload digest and a comparison key without giving their manifests.
_DIGESTS = f"""(
    select digest, kind, submission_id from facts.manifests
    union all select comparison_key, '{COMPARISON_KEY}', null from facts.runs
    union all select comparison_key, '{COMPARISON_KEY}', null from core.republished_runs
    union all select workload_digest, 'WorkloadSuite', null from core.republished_runs
    union all select implementation_digest, 'ImplementationRevision', submission_id from facts.republished_claims
)"""


class Reference(NamedTuple):
    submission_id: int | None  # None for a digest that many submissions share.
    digest: str | None = None
    kind: str | None = None


def looks_like_reference(text: str) -> bool:
    wanted = text.strip().lower()
    return bool(_ID.fullmatch(wanted) or _DIGEST.fullmatch(wanted))


def find_reference(warehouse: Warehouse, text: str) -> Reference:
    wanted = text.strip().lower()
    as_id, as_digest = _ID.fullmatch(wanted), _DIGEST.fullmatch(wanted)
    if as_id and warehouse.select("core.scored_submissions", "1", submission_id=int(as_id[2])):
        return Reference(int(as_id[2]))
    if not warehouse.rows("select 1 from core.scored_submissions union all select 1 from definitions limit 1"):
        raise EmptyWarehouseError("submissions")
    if as_id and (as_digest is None or len(wanted) < _DIGITS_OF_A_DIGEST):
        raise _unknown_id(warehouse, int(as_id[2]))
    if as_digest is None:
        raise UsageError(f"{text!r} is neither a submission's id nor a digest; `pipeline board KERNEL` lists ids")

    prefix = f"sha256:{as_digest[1]}"
    query = f"select distinct submission_id, digest, kind from {_DIGESTS} where starts_with(digest, ?) order by digest"
    fitting = [Reference(**row) for row in warehouse.rows(query, prefix)]
    if len(fitting) > 1:
        raise ambiguous(text, "digest", [_label(reference) for reference in fitting])
    if not fitting:
        raise _unknown_id(warehouse, int(as_id[2])) if as_id else _unknown_digest(warehouse, prefix)
    return fitting[0]


def find_submission(warehouse: Warehouse, text: str) -> int:
    reference = find_reference(warehouse, text)
    if reference.submission_id is None:
        raise UsageError(f"{_label(reference)} belongs to no single submission; give an id or a run digest")
    return reference.submission_id


def _label(reference: Reference) -> str:
    owner = "" if reference.submission_id is None else f" of submission {reference.submission_id}"
    return f"{str(reference.digest)[:_SHOWN_LENGTH]}… ({reference.kind}{owner})"


def _unknown_id(warehouse: Warehouse, wanted: int) -> Exception:
    query = "select submission_id from core.scored_submissions order by abs(submission_id - ?::hugeint), 1 limit ?"
    ids = ", ".join(map(str, warehouse.column(query, wanted, FEW)))
    if not ids:
        return EmptyWarehouseError("submissions")
    return UsageError(f"no submission has the id {wanted}; the nearest are {ids} (for a digest, put sha256: in front)")


def _unknown_digest(warehouse: Warehouse, prefix: str) -> UsageError:
    query = f"select distinct * from {_DIGESTS} order by levenshtein(left(digest, length($1)), $1), digest limit 3"
    rows = warehouse.rows(query, prefix[:_SHOWN_LENGTH])
    labels = ", ".join(_label(Reference(**row)) for row in rows if row["digest"])
    return UsageError(f"no digest starts with {prefix}" + (f"; the nearest are {labels}" if labels else ""))
