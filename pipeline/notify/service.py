"""Discord, Google Chat, Teams, mail and the other services that the Apprise library reaches."""

import logging

from apprise import Apprise, AppriseAsset, AppriseResultStatus, NotifyFormat
from apprise.plugins.discord import NotifyDiscord
from apprise.plugins.google_chat import NotifyGoogleChat
from apprise.plugins.workflows import NotifyWorkflows

from pipeline.notify.failures import VARIABLE, DeliveryError, without_url
from pipeline.notify.message import text
from pipeline.queries.feed import Feed
from pipeline.text.sql_values import as_json
from schemas.errors import UsageError
from sources.known import LEADERBOARD

# Apprise knows the https:// addresses of more chats, but the others take our JSON, which has the events too.
_CHATS = (NotifyDiscord, NotifyGoogleChat, NotifyWorkflows)
# Apprise warns that a message failed, and gives the service's own words only in these lines of its debug log.
_DETAILS = ("Response Details:", "Socket Exception:")


def is_chat_address(url: str) -> bool:
    return any(chat.parse_native_url(url) for chat in _CHATS)


class Service:
    def __init__(self, url: str) -> None:
        self.url = url
        logger = logging.getLogger("apprise")
        logger.setLevel(logging.DEBUG)
        logger.propagate = False  # Its debug log has the URL.
        # No images, which a chat would fetch from Apprise's site. A redirected POST would arrive without its message.
        asset = AppriseAsset(
            app_id=f"{LEADERBOARD.short_title} record", image_url_mask="", image_url_logo="", http_redirects=False
        )
        service = Apprise.instantiate(url, asset=asset)
        if service is None:
            raise UsageError(f"{VARIABLE} is neither an http:// or https:// URL nor one that Apprise takes")
        self._service = service

    def preview(self, news: Feed, cursor: int) -> str:
        return as_json({"text": text(news)})

    def deliver(self, news: Feed, cursor: int, timeout: float) -> None:
        """The first line is the title, which mail takes as its subject."""
        title, _, body = text(news).partition("\n")
        # The text is safe as Markdown, and Apprise's escapes would show. A line break there needs an empty line.
        is_markdown = self._service.notify_format == NotifyFormat.MARKDOWN
        body, body_format = (body.replace("\n", "\n\n"), None) if is_markdown else (body, NotifyFormat.TEXT)
        self._service.socket_connect_timeout = self._service.socket_read_timeout = timeout
        with Apprise(self._service).notify(
            body, title, body_format=body_format, timeout=timeout, log_level=logging.DEBUG
        ) as result:
            if result.status is AppriseResultStatus.TIMEOUT:
                raise DeliveryError(f"no reply within {timeout:g} s")
            if not result:
                said = (
                    entry.message
                    for entry in result.logs()
                    if entry.level in ("WARNING", "ERROR") or entry.message.startswith(_DETAILS)
                )
                raise DeliveryError(without_url(" ".join(said), self.url))
