"""Parse the option values of the commands and the Python functions. `flag` is the option's name, for error messages."""

import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from pathlib import Path

from schemas.clock import parse_time
from schemas.errors import UsageError

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "": 3600}


def folder_of(text: str, flag: str) -> Path:
    """A local folder. A URL is refused, since s3://bucket would otherwise become a local folder named `s3:`."""
    if url := re.match(r"\s*([a-z][a-z0-9+.:-]*:/+)", text, re.IGNORECASE):
        raise UsageError(f"{flag} takes a local folder, not a URL ({url[1]}...)")
    return Path(text).expanduser()


def site_url_of(text: str, flag: str) -> str:
    """The URL of a folder on the web, ending in a slash. Errors do not quote it, as it may hold a password."""
    url = text.strip()
    if not (re.fullmatch(r'https?://[^\s/?#@<>"]+(/[^\s?#<>"]*)?', url, re.IGNORECASE) and url.isprintable()):
        raise UsageError(f"{flag} takes an address like https://example.org/record/, with no password, space, ? or #")
    return re.sub(r"/(index\.html)?$", "", url) + "/"


def moment_of(text: str, flag: str) -> datetime:
    try:
        return parse_time(text)
    except ValueError:
        raise UsageError(f"{flag} takes a date or time like 2026-07-05 or 2026-07-05T12:00Z, not {text!r}") from None


def day_of(text: str, flag: str) -> datetime:
    """The start of a UTC day."""
    try:
        return datetime.combine(date.fromisoformat(text.strip()), time.min)
    except ValueError:
        raise UsageError(f"{flag} takes a UTC day like 2026-07-05, not {text!r}") from None


def end_of(text: str, flag: str) -> datetime:
    """A time; a date alone means the end of that UTC day."""
    with suppress(UsageError):
        return datetime.combine(day_of(text, flag), time.max)
    return moment_of(text, flag)


def duration_of(text: str, flag: str) -> timedelta:
    match = re.fullmatch(r"(\d{1,6}(?:\.\d+)?) ?([smhd]?)", text.strip().lower(), re.ASCII)
    if match is None:
        raise UsageError(f"{flag} takes a duration like 90s, 30m, 24h or 7d, not {text!r}")
    return timedelta(seconds=float(match[1]) * _SECONDS[match[2]])
