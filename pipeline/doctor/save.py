"""Save the findings of `pipeline doctor` and the API's replies for a bug report, leaving out all private data."""

import json
from io import BytesIO
from pathlib import Path
from typing import Any

from pipeline.doctor.run import Examination
from pipeline.text.formatting import spell_stamp
from schemas.api import Kernel
from schemas.version import __version__
from sources.files.document import Document
from sources.http.client import parse_url
from sources.sol_execbench.api import Reply
from sources.sol_execbench.private_rows import without_private_rows
from sources.sol_execbench.replies import SOURCE_CODE_FIELDS, reply_kind
from sources.sol_execbench.saved import reply_data

FINDINGS, REPLIES = "doctor-findings.json", "doctor-replies.json"
_LEFT_OUT = "(left out)"
_PROSE = ("description", "username", "disqualification_reason")


def save_examination(examination: Examination, folder: Path) -> None:
    """Each reply is saved with its read time, in a form that `pipeline load` accepts."""
    rows = [
        {"check": check, "result": result, "detail": _public_detail(check, detail, examination.location)}
        for check, (result, detail) in examination.verdicts.items()
    ]
    replies = [_wrapped(reply, examination.location) for reply in examination.sample.replies]
    for name, value in {FINDINGS: {"version": __version__, "findings": rows}, REPLIES: {"replies": replies}}.items():
        (folder / name).write_text(json.dumps(value, indent=1) + "\n", encoding="ascii")


def _public_detail(check: str, detail: str, location: str) -> str:
    """A finding's text without the user's account, their paths, or the API's URL, which may hold a secret."""
    if check in ("token", "data directory"):
        return _LEFT_OUT
    quoted_host = repr(parse_url(location).host)  # A certificate error quotes the host in this way.
    return detail.replace(location, "the base URL").replace(quoted_host, "its host")


def _wrapped(reply: Reply, location: str) -> dict[str, object]:
    data = _without_source_code(reply_data(reply.body))
    text = json.dumps({"data": data}).encode()
    return {
        "fetched_at": spell_stamp(reply.made_at),
        "path": reply.location.removeprefix(location),
        "response": json.loads(without_private_rows(Document(lambda: BytesIO(text))) or text),
    }


def _without_source_code(value: Any) -> Any:
    """Replace source code by a placeholder. The field stays, since loading records whether a kernel has such code."""
    if isinstance(value, list):
        return [_without_source_code(child) for child in value]
    if not isinstance(value, dict):
        return value
    kind = reply_kind(value)
    return {
        key: _LEFT_OUT if _may_be_code(kind, key, child) else _without_source_code(child)
        for key, child in value.items()
    }


def _may_be_code(kind: str | None, key: str, value: object) -> bool:
    """The API may rename its code fields, so multi-line text and any unknown field of a kernel count as code too."""
    if not value or isinstance(value, int | float):
        return False
    if isinstance(value, str) and "\n" in value and key not in _PROSE:
        return True
    return (kind is not None and key in SOURCE_CODE_FIELDS) or (kind == "kernel" and key not in Kernel.model_fields)
