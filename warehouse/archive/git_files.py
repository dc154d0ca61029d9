"""The files that make `git add` take all of the archive, byte for byte, and nothing else of a data directory."""

from warehouse.archive.layout import DataDir
from warehouse.durable import rewrite

# The files to ignore are listed by name, not as "all but archive/": the data directory may be the top of a repository
# that has other files.
_CACHES = """\
# All of these are made again from archive/.
/warehouse.duckdb*
/releases/
/private/
/scratch/
/repair-unfinished
/job.lock
/job.running
/notify-*.lock
"""
_DRAFTS = """\
# Keep everything, whatever other rules say, but for what a killed job left half written.
!*
*.new
"""
_EXACT = "# A line's offset is its id, so git must neither convert newlines nor merge two versions.\n{} -text -merge\n"


def write_git_files(data_dir: DataDir) -> None:
    """Write .gitignore and .gitattributes where they are missing. An existing file may be the operator's, and stays.

    The archive gets its own pair, since it may be kept without the rest of the data directory.
    """
    files = {
        data_dir.root / ".gitignore": _CACHES,
        data_dir.root / ".gitattributes": _EXACT.format("/archive/**"),
        data_dir.archive / ".gitignore": _DRAFTS,
        data_dir.archive / ".gitattributes": _EXACT.format("*"),
    }
    for path, text in files.items():
        if not path.exists():
            rewrite(path, text.encode())
