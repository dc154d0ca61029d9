"""Load files, folders and URLs. Each file is loaded whole or not at all."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from pipeline import log
from pipeline.config.settings import Network
from pipeline.jobs.job import Job
from pipeline.jobs.progress import tracked
from pipeline.normalize.parsed import archived_document
from pipeline.text.escaping import printable
from pipeline.text.name_matching import resolve_kernel
from schemas.api import collections_of
from schemas.errors import BadDocumentError, PipelineError, ReportedError, UnrecognisedError
from schemas.logs import Period, Read
from schemas.records import Dated, Record, RepublishedDefinition
from sources.files.document import Document
from sources.http.client import HttpClient, parse_url, public_url
from sources.http.errors import OutageError, RequestError
from sources.registry import recognise
from warehouse.archive.layout import DataDir, collector_at, is_in_demo

# A file with more records is parsed twice, first to check it and then to load it, instead of being held in memory.
_RECORDS_HELD = 20_000
_USE_MERGE = "an archive means nothing without its read times, so take it in with `pipeline merge`"


@dataclass(frozen=True)
class _Input:
    name: str  # A path or a URL.
    is_in_folder: bool = False

    @property
    def is_url(self) -> bool:
        return not self.is_in_folder and self.name.lower().startswith(("http://", "https://"))

    @property
    def shown(self) -> str:
        """The name for messages. A URL loses its credentials, since messages are stored in the archive."""
        return public_url(parse_url(self.name)) if self.is_url else self.name


def load(
    job: Job,
    names: Sequence[str],
    network: Network,
    as_of: datetime | None = None,
    period: Period | None = None,
    kernels: Sequence[str] = (),
) -> None:
    """`as_of` is when the files were read from their source. `period` and `kernels` select the part to load."""
    inputs = [found for name in names for found in _expand(job, name)]
    loaded = already_loaded = unrelated = 0
    for item in tracked(inputs, len(inputs), "Loading files"):
        try:
            path, location = _fetch(job, item, network)
            if _load_file(job, path, location, as_of, period, kernels):
                loaded += 1
            else:
                already_loaded += 1
        except (BadDocumentError, RequestError, OutageError) as error:
            job.archive.rollback()
            if item.is_in_folder and isinstance(error, UnrecognisedError):
                unrelated += 1
            else:
                job.fail(f"{item.shown}: {error}")
        except MemoryError:  # Some of the file's facts may have been added already, so the job cannot go on.
            raise PipelineError(f"{item.shown}: out of memory; give the command more, or split the file") from None
    if not loaded and not already_loaded:
        if job.record.failures:
            raise ReportedError(job.record.message)
        places = ", ".join(_Input(name).shown for name in names)
        raise PipelineError(f"nothing to load in {places}: skipped {unrelated} unrelated files")
    job.remarks.append(
        f"Files: {loaded} loaded, {already_loaded} loaded before, "
        f"{unrelated} skipped as unrelated, {job.record.failures} failed."
    )
    if count := job.facts.normalizer.without_mode:
        log.warning(f"{count:,} submissions have no submission_mode, so they count as private")
    for name, count in job.facts.normalizer.unknown_types.items():
        log.warning(f"{count:,} submissions have the unknown type {name!r}, so they are not ranked")
    job.remarks += [f"Skipped {count:,} {what}." for what, count in job.facts.normalizer.skipped.items()]


def _expand(job: Job, name: str) -> Iterator[_Input]:
    if _Input(name).is_url or not Path(name).is_dir():
        yield _Input(name)
        return
    own = job.data_dir
    ours = {path.resolve() for path in (own.archive, own.private, own.releases, own.scratch)}
    for folder, folders, files in os.walk(name, onerror=lambda error: job.fail(f"{error.filename}: {error.strerror}")):
        found = collector_at(Path(folder))
        if found and found.archive == Path(folder) and not DataDir(Path(folder).parent).demo_marker.exists():
            job.fail(f"{folder}: {_USE_MERGE}")
            folders.clear()
            continue
        folders[:] = sorted(sub for sub in folders if sub != ".git" and Path(folder, sub).resolve() not in ours)
        paths = (Path(folder, file) for file in sorted(files))
        yield from (_Input(str(path), is_in_folder=True) for path in paths if path.is_file())


def _fetch(job: Job, item: _Input, network: Network) -> tuple[Path, str]:
    """Return a local file that can be read more than once, and the location to record as its origin."""
    copy = job.data_dir.scratch / "input"
    if item.is_url:
        with closing(HttpClient(network.rate, network.retries, network.timeout)) as client:
            try:
                client.download(item.name, copy)
            finally:
                job.record.requests += client.requests
        return copy, item.shown
    path = Path(item.name)
    if is_in_demo(path):
        raise UnrecognisedError("it is part of the demo's synthetic data, which never enters a real warehouse")
    parents = Path(os.path.realpath(path)).parents[:4]  # An archive's files are at most 4 levels deep.
    if any((found := collector_at(folder)) and found.archive == folder for folder in parents):
        raise BadDocumentError(_USE_MERGE)
    try:
        stream = path.open("rb")
    except OSError as error:
        raise BadDocumentError(error.strerror) from None
    with stream:
        if path.is_file():
            return path, printable(str(path.absolute()))
        with copy.open("wb") as spool:  # The input is a pipe, which can be read only once.
            shutil.copyfileobj(stream, spool)
    return copy, printable(item.name)


def _load_file(
    job: Job, path: Path, location: str, as_of: datetime | None, period: Period | None, kernels: Sequence[str]
) -> bool:
    """Load the file and return True, or return False if it was loaded before."""
    adapter = recognise(Document.of_path(path))
    with path.open("rb") as stream:
        document = job.archive.store_stream(stream)
    if job.known.files.has(document, as_of):
        return False

    # Parse the archived copy, since the file may still be changing and we must load what `rebuild` will later read.
    records: list[Record] = []
    dates: list[datetime | None] = []
    for record in adapter.parse(archived_document(job.archive, document)):
        if len(records) <= _RECORDS_HELD:
            records.append(record)
        if isinstance(record, Dated):
            dates.append(record.read_at)
    read = Read(document=document, adapter=adapter.name, location=location, read_at=as_of or job.record.started_at)
    if as_of is None and any(dates):
        read.dates = dates
    if any(date and date > job.record.started_at for date in (as_of, *read.dates)):
        log.warning(f"{location} is dated in the future, and will outrank live reads until then")
    job.add(
        [records] if len(records) <= _RECORDS_HELD else None,
        origin="undated" if as_of is None else "dated",
        reads=[read],
        period=period,
        definitions=_chosen_definitions(job, records, kernels),
    )
    return True


def _chosen_definitions(job: Job, records: Sequence[Record], kernels: Sequence[str]) -> list[str] | None:
    if not kernels:
        return None
    ids = job.known.kernel_ids
    collections = {each.name: collections_of(each.tags) for each in records if isinstance(each, RepublishedDefinition)}
    names = {name: ids.get(name) for name in collections}
    return sorted({resolve_kernel(text, names, collections=collections) for text in kernels})
