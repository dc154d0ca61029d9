"""Who publishes results: the name, title and links that everything else takes from here."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Source:
    """Whose word a format is. Several adapters may share one."""

    name: str  # As the views show it.
    title: str  # As people read it.
    short_title: str  # Without the publisher.
    publisher: str
    home_url: str
    result_url: str  # Where it serves one result: a template with {submission_id} or {run_digest}.
    is_republisher: bool  # It repeats the leaderboard's results, so its retraction is no disqualification.
