"""Parse a saved reply, or a list of replies, to /api/v1/runs/{id} on KernelIndex, a site that republishes results."""

from collections import Counter
from collections.abc import Iterator

from schemas.kernelindex import RunReply
from schemas.records import Record, Rejected, Skipped
from sources.files.document import Document
from sources.kernelindex import SOURCE
from sources.kernelindex.manifests import BadRunError, dig, read_fields
from sources.kernelindex.runs import check_run, rejected, republished, why_skipped
from sources.sol_execbench.replies import unwrap

_TYPICAL_KEYS = {"cohort", "lifecycle", "manifest", "comparisonKey", "sourceNative", "latencyNs", "observedAt", "run"}


class RunJson:
    name = "kernelindex-run"
    source = SOURCE
    authority = 2

    def recognises(self, document: Document) -> bool:
        opening = document.opening
        if any(isinstance(dig(unwrap(value), "manifest", "run"), dict) for value in opening.values):
            return True
        # Broken JSON is recognised by its keys. Two are needed, since unrelated files may have any one of them.
        return len(_TYPICAL_KEYS.intersection(opening.keys)) > 1 or opening.keys[:1] == ["manifest"]

    def parse(self, document: Document) -> Iterator[Record]:
        skipped: Counter[str] = Counter()
        for item in document.items():
            reply = unwrap(item.value)
            if not isinstance(reply, dict) or "manifest" not in reply:
                yield Rejected.of(item.where, "not the JSON of a KernelIndex run", reply)
            elif what := why_skipped(reply["manifest"]):
                skipped[what] += 1
            else:
                try:
                    stated = read_fields(RunReply, reply, "the run JSON")
                    run = check_run(reply["manifest"], stated)
                    yield republished(run, reply["manifest"], stated, stated.project_name)
                except BadRunError as error:
                    yield rejected(item.where, error, reply)
        yield from (Skipped(what, count) for what, count in skipped.items())
