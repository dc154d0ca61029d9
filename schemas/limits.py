"""How much input is accepted. Past a limit, the refusal names it."""

MAX_REPLY_BYTES = 32 * 2**20
MAX_FILE_BYTES = 2 * 2**30
MAX_JSON_DEPTH = 64
MAX_PAGES = 20_000
DEFAULT_TIMEOUT_SECONDS = 30
PAGE_SIZE = 50  # Rows in a page of the listing.
