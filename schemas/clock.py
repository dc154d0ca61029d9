"""Times. Inside the project every datetime is naive and means UTC."""

from datetime import UTC, datetime, timedelta

INSTANT = timedelta(microseconds=1)
# A difference between two clocks is ignored up to this size.
CLOCK_TOLERANCE = timedelta(minutes=2)


def utc_now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def parse_time(text: str) -> datetime:
    """Read an ISO 8601 date or time; an offset is applied, and no offset means UTC."""
    moment = datetime.fromisoformat(text.strip().upper().removesuffix(" UTC"))
    try:
        return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except OverflowError as error:
        raise ValueError(f"{text} is out of range") from error
