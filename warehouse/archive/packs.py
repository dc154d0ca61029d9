"""Store and read documents, the raw bytes of replies and files. Each distinct document is stored once."""

import hashlib
import io
import itertools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import zstandard

from schemas.logs import LogRecord, StoredDocument
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import DamagedArchiveError, LineLog
from warehouse.durable import make_folder, sync

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

PACK_BYTES = 16 * 2**20  # A job starts a new pack file once its current pack has reached this size.

_CHUNK_BYTES = 2**20


class Archive:
    """The packs (files of zstd frames, one frame per document) and the read log, which lists what was read and when.

    A stored document becomes part of the archive only when `commit` adds a record to the log that says where it lies.
    """

    def __init__(self, data_dir: DataDir, job_id: str = "") -> None:
        self.log = LineLog(data_dir.read_log, LogRecord)
        self._data_dir = data_dir
        self._pack = data_dir.pack(f"{job_id}.zst")
        self._later_packs = (data_dir.pack(f"{job_id}-{number}.zst") for number in itertools.count(2))
        self._index: dict[str, StoredDocument] = {}
        self._unlogged: list[StoredDocument] = []
        self._logged_bytes = 0
        self._compressor = zstandard.ZstdCompressor(level=1, write_checksum=True)

    def learn(self, documents: Iterable[StoredDocument]) -> None:
        """Add documents that earlier jobs stored to the index, so that they can be opened and are not stored again."""
        self._index.update((stored.document, stored) for stored in documents)

    def store(self, content: bytes) -> str:
        """Store a document unless it is already stored, and return its SHA-256. The next `commit` logs it."""
        document = hashlib.sha256(content).hexdigest()
        if document not in self._index:
            with self._open_pack() as pack:
                position = pack.tell()
                self._add(document, position, pack.write(self._compressor.compress(content)), len(content))
        return document

    def store_stream(self, stream: BinaryIO) -> str:
        digest, size = hashlib.sha256(), 0
        with self._open_pack() as pack:
            position = pack.tell()
            frame = self._compressor.compressobj()
            while chunk := stream.read(_CHUNK_BYTES):
                digest.update(chunk)
                size += len(chunk)
                pack.write(frame.compress(chunk))
            pack.write(frame.flush())
            document = digest.hexdigest()
            if document in self._index:
                pack.truncate(position)
            else:
                self._add(document, position, pack.tell() - position, size)
        return document

    def commit(self, log_record: LogRecord) -> int:
        """Append a log record that lists the documents stored since the last commit, and return its offset."""
        log_record.stored = self._unlogged
        if self._unlogged:
            sync(self._pack)
            if not self._logged_bytes:
                sync(self._pack.parent)
            # Set this before appending to the log, or a rollback after an interruption could cut off logged documents.
            self._logged_bytes = self._pack.stat().st_size
        self._unlogged = []
        return self.log.append(log_record)

    def rollback(self) -> None:
        for stored in self._unlogged:
            del self._index[stored.document]
        self._unlogged = []
        if self._logged_bytes:
            os.truncate(self._pack, self._logged_bytes)
        else:
            self._pack.unlink(missing_ok=True)

    def open(self, document: str) -> BinaryIO:
        """A stream of the document's bytes, which raises at its end if they do not match their hash."""
        if document not in self._index:
            raise DamagedArchiveError(f"the archive's log names document {document}, but no pack holds it")
        return io.BufferedReader(_ChunkStream(self._chunks(self._index[document])))

    def check(self, stored: StoredDocument) -> None:
        """Raises DamagedArchiveError unless the stored bytes match their hash."""
        for _ in self._chunks(stored):
            pass

    def size_of(self, document: str) -> int:
        return self._index[document].size_bytes

    def pack_path(self, name: str) -> Path:
        return self._data_dir.find(self._data_dir.pack(name))

    def _open_pack(self) -> BinaryIO:
        if self._logged_bytes >= PACK_BYTES:
            self._pack, self._logged_bytes = next(self._later_packs), 0
        if not self._logged_bytes:
            make_folder(self._pack.parent)
        return self._pack.open("ab")

    def _add(self, document: str, position: int, stored_bytes: int, size_bytes: int) -> None:
        self._index[document] = StoredDocument(document, self._pack.name, position, stored_bytes, size_bytes)
        self._unlogged.append(self._index[document])

    def _chunks(self, stored: StoredDocument) -> Iterator[bytes]:
        path, digest = self.pack_path(stored.pack), hashlib.sha256()
        try:
            with path.open("rb") as pack:
                pack.seek(stored.position)
                remaining = range(stored.stored_bytes, 0, -_CHUNK_BYTES)
                frame = _ChunkStream(pack.read(min(left, _CHUNK_BYTES)) for left in remaining)
                content = zstandard.ZstdDecompressor().stream_reader(io.BufferedReader(frame))
                while chunk := content.read(_CHUNK_BYTES):
                    digest.update(chunk)
                    yield chunk
            if digest.hexdigest() != stored.document:
                raise zstandard.ZstdError("its hash differs")
        except (FileNotFoundError, zstandard.ZstdError) as error:
            cause = "the pack is missing" if isinstance(error, FileNotFoundError) else error
            raise DamagedArchiveError(f"{path}: document {stored.document} is damaged ({cause})") from error


class _ChunkStream(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        target = memoryview(buffer)
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        count = min(len(target), len(self._rest))
        target[:count], self._rest = self._rest[:count], self._rest[count:]
        return count
