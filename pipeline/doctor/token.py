"""Check the API token for `pipeline doctor`. The replies may be private, so they are not saved with its other reads."""

from collections.abc import Iterable
from contextlib import suppress

from pipeline.doctor.sample import Sample
from pipeline.doctor.verdict import Verdict
from schemas.api import Submission
from schemas.records import SubmissionDetail
from sources.http.errors import RefusedError, RequestError
from sources.sol_execbench.api import Api

REQUESTS = 3  # One each to identify the token's holder, find a submission of theirs, and read its detailed timings.


def check_token(api: Api, sample: Sample, token: str) -> Verdict:
    try:
        holder = api.sign_in(token)
    except RequestError as error:
        return Verdict(
            "fault",
            f"SOL_EXECBENCH_TOKEN cannot be used: {error}. Jobs would go on without it, and miss your private rows and "
            "per-case results. Renew it, or unset it.",
        )
    whose = f"The token is of {api.holder_name or 'a user'} (id {holder})."
    own = _own_result(holder, (row for fetch in sample.kernels.values() for row in fetch.rows))
    if own is None:
        with suppress(RefusedError), api.signed_in():  # The API may not list submissions without a kernel.
            own = _own_result(holder, api.get("/submissions", "submissions", user_id=holder)[0].records)
    if own is None:
        return Verdict("unknown", f"{whose} No result of theirs was found to ask for per-case results with.")
    try:
        records = api.get(f"/submissions/{own.id}", "submission")[0].records
    except RequestError as error:
        return Verdict("warning", f"{whose} Per-case results do not come ({error}), so your scores stay estimates.")
    rows = (record.submission if isinstance(record, SubmissionDetail) else record for record in records)
    if any(isinstance(row, Submission) and row.benchmark_results for row in rows):
        return Verdict("ok", f"{whose} Per-case results come, so your own scores are recomputed exactly.")
    return Verdict("warning", f"{whose} No readable per-case results came for {own.id}, so your scores stay estimates.")


def _own_result(holder: int, records: Iterable[object]) -> Submission | None:
    rows = (row for row in records if isinstance(row, Submission))
    return next((row for row in rows if (row.user_id, row.type, row.is_correct) == (holder, "kernel", True)), None)
