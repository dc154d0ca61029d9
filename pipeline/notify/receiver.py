"""Who gets the message: the URL decides."""

from typing import Protocol

from pipeline.notify.failures import VARIABLE
from pipeline.notify.service import Service, is_chat_address
from pipeline.notify.webhook import Webhook
from pipeline.queries.feed import Feed
from schemas.errors import UsageError


class Receiver(Protocol):
    url: str  # A secret.

    def preview(self, news: Feed, cursor: int) -> str:
        """What `deliver` would send, as JSON. `cursor` is where the next message starts."""

    def deliver(self, news: Feed, cursor: int, timeout: float) -> None:
        """Raises DeliveryError unless the message was accepted."""


def receiver_at(url: str) -> Receiver:
    url = url.strip()
    if not url:
        raise UsageError(f"set {VARIABLE} to the URL of an incoming webhook, or to an Apprise URL")
    is_web_address = url.lower().startswith(("http://", "https://"))
    return Webhook(url) if is_web_address and not is_chat_address(url) else Service(url)
