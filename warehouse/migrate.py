"""Numbered migrations. The highest number is the format version of the data directory."""

from pathlib import Path

from duckdb import DuckDBPyConnection

from schemas.errors import PipelineError
from warehouse.durable import replace_file, sync
from warehouse.layout import DataDir

_MIGRATIONS = {int(path.name[:4]): path for path in sorted(Path(__file__).with_name("migrations").glob("*.sql"))}
FORMAT_VERSION = max(_MIGRATIONS)


class NewerFormatError(PipelineError):
    def __init__(self, version: int) -> None:
        super().__init__(
            f"this data directory was written by a newer version of pipeline (format {version}; "
            f"this one reads up to {FORMAT_VERSION}). Upgrade pipeline to use it"
        )


def format_of(connection: DuckDBPyConnection) -> int:
    """The format of an open warehouse, 0 if it is empty. A newer one is refused."""
    if not connection.execute("select 1 from duckdb_tables() where table_name = 'migrations'").fetchall():
        return 0
    version: int = connection.execute("select max(version) from facts.migrations").fetchall()[0][0]
    if version > FORMAT_VERSION:
        raise NewerFormatError(version)
    return version


def migrate(connection: DuckDBPyConnection) -> None:
    for version in range(format_of(connection) + 1, FORMAT_VERSION + 1):
        path = _MIGRATIONS[version]
        connection.begin()
        connection.execute(path.read_text(encoding="utf-8"))
        connection.execute("insert into facts.migrations values (?, ?)", [version, path.stem])
        connection.commit()


def archive_format(data_dir: DataDir) -> int:
    """The archive states the format too, since it may be all that a backup holds. A newer one is refused."""
    text = data_dir.format_file.read_bytes().strip() if data_dir.format_file.exists() else b""
    if not text:  # A power cut may leave a new file empty.
        return 0
    if not text.isdigit():
        raise PipelineError(f"{data_dir.format_file} is damaged: it should hold one number")
    if int(text) > FORMAT_VERSION:
        raise NewerFormatError(int(text))
    return int(text)


def claim_archive(data_dir: DataDir) -> None:
    """Mark the archive as written in this format, which older versions then leave alone."""
    if archive_format(data_dir) < FORMAT_VERSION:
        data_dir.archive.mkdir(exist_ok=True)
        replace_file(data_dir.format_file, b"%d\n" % FORMAT_VERSION)
        sync(data_dir.format_file)
