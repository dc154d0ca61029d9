"""Measure and check the read log, the archive's list of every reply and file that was read."""

from schemas.errors import PipelineError
from schemas.logs import LogRecord
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import DamagedArchiveError, LineLog


def read_log_size(data_dir: DataDir) -> int:
    return LineLog(data_dir.read_log, LogRecord).size()


def check_read_log(data_dir: DataDir, published: int) -> None:
    """Raise if the log is shorter than `published`, its size at the last build, or if git has changed its newlines."""
    if any(LineLog(data_dir.read_log, LogRecord).files_with_crlf()):
        raise PipelineError(f"git has changed the newlines of {data_dir.read_log}; `pipeline rebuild` restores them")
    if read_log_size(data_dir) < published:
        raise DamagedArchiveError(f"{data_dir.read_log} is shorter than when the warehouse was built")
