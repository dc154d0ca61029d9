"""Limits on the size of input. The error for input that exceeds a limit names the limit."""

MAX_REPLY_BYTES = 32 * 2**20
MAX_FILE_BYTES = 2 * 2**30
MAX_JSON_DEPTH = 64
MAX_PAGES = 20_000
DEFAULT_TIMEOUT_SECONDS = 30
PAGE_SIZE = 50  # The most rows that the API serves in one page of /submissions.
