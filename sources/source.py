"""The description of a site that publishes results. All other code takes a source's name and links from here."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Source:
    """A site has one `Source`, however many formats it publishes."""

    name: str  # The value of the `source` column in the views.
    title: str  # The name in text for people.
    short_title: str  # The title without the publisher's name.
    publisher: str
    home_url: str
    result_url: str  # The URL of one result: a template with {submission_id} or {run_digest}.
    is_republisher: bool  # The site copies the leaderboard. A run that it retracts is not thereby disqualified.
