"""Check a manifest (a JSON description of a run) from the site KernelIndex against the hashes that the site gives."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from pydantic import ValidationError

from schemas.canonical import canonical_json, manifest_digest
from schemas.clock import parse_time
from schemas.kernelindex import Foreign
from schemas.records import Json
from schemas.validation import Model, explain, validate

Kind = TypeVar("Kind", bound=Foreign)
Stated = Mapping[str, str | None]  # Digests (hashes) or their prefixes, keyed by where the site stated them.

_PARTS = ("apiVersion", "kind", "metadata", "spec")
# Values under these keys are text even if they look like numbers. Elsewhere "12" is taken for the number 12.
_TEXT_KEYS = frozenset({"externalId", "benchmark", "version", "libraries", "expression", "commit", "name", "family"})
_NUMBER = re.compile(r"\s*[-+]?\d{1,30}(\.\d+)?([eE][-+]?\d{1,2})?\s*", re.ASCII)


class BadRunError(Exception):
    """One run cannot be trusted. It is set aside in the quarantine table, with this message as the reason."""


@dataclass(frozen=True)
class Checked(Generic[Kind]):
    manifest: Json
    digest: str
    fields: Kind


def check_manifest(model: type[Kind], what: str, raw: object, stated: Stated) -> Checked[Kind]:
    """Check a manifest's digest and fields. `what` names the manifest in errors.

    The tool that saved the manifest may have quoted its numbers or rewritten its time, which would change the digest.
    Such changes are undone first.
    """
    if not isinstance(raw, dict) or not raw.keys() >= set(_PARTS):
        raise BadRunError(f"the {what} manifest is missing or lacks one of {', '.join(_PARTS)}")
    try:
        canonical_json(raw["metadata"])
        manifest, digest = _restore_spelling({part: raw[part] for part in _PARTS}, stated)
    except ValueError as error:
        raise BadRunError(f"the {what} manifest has no canonical JSON form: {error}") from error
    check_digest(f"{what} digest", digest, stated)
    try:
        return Checked(manifest, digest, model.model_validate(manifest))
    except ValidationError as error:
        raise BadRunError(f"the {what} manifest is invalid: {explain(error)}") from error


def check_digest(what: str, digest: str, stated: Stated) -> None:
    for stated_by, prefix in stated.items():
        if prefix is not None and not digest.startswith(prefix):
            raise BadRunError(f"{what} mismatch: {stated_by} states {prefix}, but it recomputes to {digest}")


def read_fields(model: type[Model], raw: object, what: str) -> Model:
    try:
        return validate(model, raw)
    except ValidationError as error:
        raise BadRunError(f"{what} is invalid: {explain(error)}") from error


def dig(value: Any, *path: str) -> Any:
    """The value at a path of keys in unvalidated JSON, or None if the path does not exist."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _restore_spelling(manifest: Json, stated: Stated) -> tuple[Json, str]:
    """Try each way of writing the manifest's numbers and time, and return the first that matches a stated digest.

    If none matches, return the way that KernelIndex usually writes them. The caller then reports the mismatch.
    """
    mismatches = []
    for spec in _spellings(manifest["spec"]):
        candidate = manifest | {"spec": spec}
        digest = manifest_digest(candidate)
        if any(prefix and digest.startswith(prefix) for prefix in stated.values()):
            return candidate, digest
        mismatches.append((candidate, digest))
    return mismatches[0]


def _spellings(spec: Any) -> Iterator[Any]:
    unquoted = _unquoted(spec)
    observed_at = dig(unquoted, "observedAt")
    for time in _time_spellings(observed_at) if isinstance(observed_at, str) else ():
        yield unquoted | {"observedAt": time}
    yield unquoted
    yield spec


def _time_spellings(text: str) -> list[str]:
    try:
        moment = parse_time(text)
    except ValueError:
        return []
    precisions = {"milliseconds": 1000, "seconds": 1_000_000, "microseconds": 1}
    return [
        moment.isoformat(timespec=name) + "Z" for name, unit in precisions.items() if moment.microsecond % unit == 0
    ]


def _unquoted(value: Any, is_text: bool = False) -> Any:
    if isinstance(value, dict):
        return {
            key: _unquoted_numbers(child)
            if key in ("axes", "metrics")
            else _unquoted(child, is_text or key in _TEXT_KEYS)
            for key, child in value.items()
        }
    if isinstance(value, list):
        return [_unquoted(child, is_text) for child in value]
    if is_text:
        return str(value) if type(value) is int else value
    if isinstance(value, str):
        value = float(value) if _NUMBER.fullmatch(value) else {"true": True, "false": False}.get(value, value)
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value


def _unquoted_numbers(value: Any) -> Any:
    """Unquote axes or metrics. They are always numbers, even if one has a name from `_TEXT_KEYS`, such as "version"."""
    return {name: _unquoted(figure) for name, figure in value.items()} if isinstance(value, dict) else value
