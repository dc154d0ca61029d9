"""How far the read log goes. Releases, the schedule and the feed each note the offset that they have reached."""

from schemas.errors import PipelineError
from schemas.logs import LogRecord
from warehouse.archive.layout import DataDir
from warehouse.archive.line_log import DamagedArchiveError, LineLog


def read_log_size(data_dir: DataDir) -> int:
    return LineLog(data_dir.read_log, LogRecord).size()


def check_read_log(data_dir: DataDir, published: int) -> None:
    """Raise if the read log is shorter than the offset `published`, or if git has changed its newlines."""
    if any(LineLog(data_dir.read_log, LogRecord).files_with_crlf()):
        raise PipelineError(f"git has changed the newlines of {data_dir.read_log}; `pipeline rebuild` restores them")
    if read_log_size(data_dir) < published:
        raise DamagedArchiveError(f"{data_dir.read_log} is shorter than when the warehouse was built")
