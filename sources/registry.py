"""The adapters, each of which parses one input format, and the choice of an adapter from a file's content."""

import re

from schemas.errors import PipelineError, UnrecognisedError
from sources.files.document import Document
from sources.kernelindex.export import CatalogExport
from sources.kernelindex.page import RunPage
from sources.kernelindex.run_json import RunJson
from sources.protocol import Adapter
from sources.sol_execbench.saved import SavedReplies
from sources.sol_execbench.wrapped import WrappedReplies

# The first adapter that recognises a document gets it, so adapters with stricter tests come first.
ADAPTERS: tuple[Adapter, ...] = (CatalogExport(), RunJson(), WrappedReplies(), SavedReplies(), RunPage())

# Matches JSON that has only brackets and at most one key, which is too little to recognise a format by.
_BARE_START = re.compile(r'[\s\[\]{]*+("\w*+"?[\s:]*+)?')
_FORMATS = "not a saved API reply, nor a KernelIndex run page, run JSON or export"


def adapter_named(name: str) -> Adapter:
    for adapter in ADAPTERS:
        if adapter.name == name:
            return adapter
    raise PipelineError(f"no adapter is named {name!r}; a newer version of pipeline may have written it")


def recognise(document: Document) -> Adapter:
    """Raises UnrecognisedError for an unrelated file, and BadDocumentError for one too damaged to tell."""
    for adapter in ADAPTERS:
        if adapter.recognises(document):
            return adapter
    fault = document.opening.fault
    if fault and _BARE_START.fullmatch(document.head):
        raise fault
    raise UnrecognisedError(_why_unrecognised(document))


def _why_unrecognised(document: Document) -> str:
    opening = document.opening
    match opening.values:
        case [{"detail": detail}, *_]:
            return f"a saved error reply, which holds no data: {detail!r:.200}"
        case [{"definition": _, "workload": _}, *_]:
            return "a harness trace, which is never loaded: use `pipeline score`"
        case [{"run": _, "protocol": _, "environment": _}, *_]:
            return "manifests without the digest to check them by: save the whole run page or the run JSON"
        case [] if document.head.startswith("[") and not opening.fault:
            return "the file is an empty list"
        case [] if document.head.startswith(("```", "//", "/*")):
            return f"{_FORMATS} (it begins with a comment or a code fence, which JSON does not allow)"
    return f"{_FORMATS} ({opening.fault})" if opening.fault else _FORMATS
