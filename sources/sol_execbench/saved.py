"""Parse a file of saved API replies. It holds one reply, a list of replies, or a list of rows copied from replies."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

from schemas import api
from schemas.errors import BadDocumentError
from schemas.records import Record, Rejected
from sources.files.document import Document
from sources.json_text import parse_json
from sources.sol_execbench import SOURCE
from sources.sol_execbench.replies import parse_reply, reply_kind, unwrap, without_source_code

_MODELS = (api.Kernel, api.Collection, api.Submission, api.KernelBoardHead, api.CollectionBoardHead)
_LIST_KEYS = {"submissions", "kernels", "collections", "rankings"}
_KNOWN_KEYS = {"data", "total", "offset", "limit", *_LIST_KEYS}.union(*(model.model_fields for model in _MODELS))
_TYPICAL_KEYS = {"sol_score", "sol_ms", "gpu_types", "kernel_id", "total_kernels", "evaluation_stack_version"}


class SavedReplies:
    name = "api-reply"
    source = SOURCE
    authority = 4

    def recognises(self, document: Document) -> bool:
        opening = document.opening
        if any(reply_kind(data) for value in opening.values for data, _ in members_of(value, "")):
            return True
        keys = opening.keys
        if opening.fault and keys and (_KNOWN_KEYS.issuperset(keys[:3]) or not _TYPICAL_KEYS.isdisjoint(keys)):
            # The file looks like a reply but is broken. Raise now, since `parse` would miss one fault: it accepts a
            # repeated JSON key, which is allowed in replies that came straight from the API but not in files.
            raise opening.fault
        return False

    def parse(self, document: Document) -> Iterator[Record]:
        # First try the document as one plain reply. `_parse_file` handles every other layout, and reports errors.
        with suppress(ValueError, BadDocumentError):
            return iter(parse_reply(reply_data(document.content())))
        return self._parse_file(document)

    def _parse_file(self, document: Document) -> Iterator[Record]:
        members = (member for item in document.items() for member in members_of(item.value, item.where))
        first_two = list(islice(members, 2))
        if len(first_two) == 1:
            yield from parse_reply(first_two[0][0])
        else:
            for data, where in chain(first_two, members):
                yield from parse_member(data, where)


def reply_data(body: bytes) -> object:
    """The `data` of one reply. A reply is parsed here both when it arrives and on a rebuild, so the two agree."""
    return unwrap(parse_json(body))


def members_of(value: object, where: str) -> Iterator[tuple[object, str]]:
    """The value's reply, or each element if the value is a list, with its place in the file: "line 3, row 2"."""
    data = unwrap(value)
    if isinstance(data, list):
        yield from ((unwrap(row), f"{where}, row {number}") for number, row in enumerate(data, 1))
    else:
        yield data, where


def parse_member(data: object, where: str) -> list[Record]:
    if reply_kind(data) is None and isinstance(data, dict) and ("username" in data or "submitted_at" in data):
        # This is a submission that lacks a field. Wrap it as a page, so that its rejection names the field and the id.
        data = {"submissions": [data]}
    try:
        return parse_reply(data, where)
    except BadDocumentError as error:
        return [Rejected.of(where, str(error), without_source_code(data))]
