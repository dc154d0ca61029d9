"""The archive's format version. Other stored data needs no version, since it can be built again from the archive."""

from schemas.errors import PipelineError
from warehouse.archive.layout import DataDir

FORMAT_VERSION = 3


def archive_format(data_dir: DataDir) -> int:
    """The archive's format number, or 0 if it has not been written yet. Raises if the format is too new."""
    text = data_dir.format_file.read_bytes().strip() if data_dir.format_file.exists() else b""
    if not text:  # A power cut may leave a new file empty.
        return 0
    if not text.isdigit():
        raise PipelineError(f"{data_dir.format_file} is damaged: it should hold one number")
    if int(text) > FORMAT_VERSION:
        raise PipelineError(
            f"this data directory was written by a newer version of pipeline (format {int(text)}; "
            f"this one reads up to {FORMAT_VERSION}). Upgrade pipeline to use it"
        )
    return int(text)
