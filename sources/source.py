"""The description of a site that publishes results. All other code takes a source's name and links from here."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Source:
    """Several adapters share a source if the site has several formats."""

    name: str  # As the views show it.
    title: str  # As people read it.
    short_title: str  # Without the publisher.
    publisher: str
    home_url: str
    result_url: str  # The URL of one result: a template with {submission_id} or {run_digest}.
    is_republisher: bool  # The site copies the leaderboard's results. Its retracting a run is no disqualification.
