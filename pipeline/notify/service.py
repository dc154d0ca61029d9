"""Discord, Google Chat, Teams, mail and the other services that the Apprise library reaches."""

import logging
import queue
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from urllib.parse import parse_qsl

import requests
from apprise import Apprise, AppriseAsset, AppriseResult, NotifyFormat, OverflowMode
from apprise.conversion import convert_between
from apprise.plugins.dingtalk import NotifyDingTalk
from apprise.plugins.discord import NotifyDiscord
from apprise.plugins.wecombot import NotifyWeComBot

from pipeline.notify.failures import VARIABLE, DeliveryError, without_url
from pipeline.notify.message import Message, fits_any_chat, message_text
from pipeline.text.sql_values import as_json
from schemas.errors import UsageError
from sources.known import LEADERBOARD

# Apprise's warning says only that a message failed. The service's reason is in debug lines that start like this.
_DETAILS = ("Response Details:", "Socket Exception:")
# These chats refuse a message with an `errcode` inside an HTTP 200, which Apprise takes for a success.
_REFUSING_WITH_200 = (NotifyDingTalk, NotifyWeComBot)
_TITLE_MARKUP_BYTES = 16  # Room for what Apprise puts around a title that it joins to the body.


class Service:
    def __init__(self, url: str, apprise_url: str) -> None:
        self.url = url
        logger = logging.getLogger("apprise")
        logger.setLevel(logging.DEBUG)
        logger.propagate = False  # Apprise's debug log shows the URL, which is a secret.
        asset = AppriseAsset(
            app_id=f"{LEADERBOARD.short_title} record",
            image_url_mask="",  # A chat would fetch the images from Apprise's site.
            image_url_logo="",
            http_redirects=False,  # A redirected POST would arrive without its message.
            service_timeout=0,  # Apprise's own timeout leaves a thread running, which Python waits for at exit.
        )
        service = Apprise.instantiate(apprise_url, asset=asset)
        if service is None:
            raise UsageError(f"{VARIABLE} is neither a whole webhook address nor a URL that Apprise takes")
        if isinstance(service, NotifyDiscord):  # Apprise does not read the parameter by which Discord names a thread.
            service.thread_id = dict(parse_qsl(apprise_url.partition("?")[2])).get("thread_id", service.thread_id)
        self._service = service
        # For a Markdown service, name no input format, so that Apprise passes the text unchanged. Our text is already
        # safe as Markdown, and readers would see the backslashes that Apprise adds when it converts plain text.
        self._format = None if service.notify_format == NotifyFormat.MARKDOWN else NotifyFormat.TEXT

    def preview(self, message: Message) -> str:
        return as_json({"text": message_text(message, self._fits)})

    def deliver(self, message: Message, timeout: float) -> None:
        title, body = self._title_and_body(message_text(message, self._fits))
        with _recorded_replies() as replies:
            result = self._send(title, body, timeout)
        with result:
            if not result:
                said = (
                    entry.message
                    for entry in result.logs()
                    if entry.level in ("WARNING", "ERROR") or entry.message.startswith(_DETAILS)
                )
                raise DeliveryError(without_url(" ".join(said), self.url))
        for reply in replies:
            if isinstance(self._service, _REFUSING_WITH_200) and _has_error_code(reply):
                raise DeliveryError(without_url(f"the chat refused the message: {reply.text}", self.url))

    def _title_and_body(self, text: str) -> tuple[str, str]:
        """Split off the first line as the title (a mail's subject), unless it is the only line or is too long."""
        title, _, body = text.partition("\n")
        if not body or 0 < self._service.title_maxlen < len(title.encode()):
            title, body = "", text
        return title, body if self._format else body.replace("\n", "\n\n")  # A Markdown break needs an empty line.

    def _fits(self, text: str) -> bool:
        """Whether the text fits the service's limit once Apprise has converted it. Some services count bytes."""
        service = self._service
        title, body = self._title_and_body(text)
        sent = f"{title}\n{body}".replace("\n", "\r\n")
        if self._format:
            sent_format = service.resolve_format(self._format)
            sent = convert_between(self._format, sent_format, sent)  # type: ignore[no-untyped-call]
            sent = service.dialect_convert(sent, sent_format)
        is_short = len(sent.encode()) + (_TITLE_MARKUP_BYTES if title else 0) <= service.body_maxlen
        return fits_any_chat(text) and (is_short or service.overflow_mode == OverflowMode.SPLIT)

    def _send(self, title: str, body: str, timeout: float) -> AppriseResult:
        """Send on a daemon thread, so that the process can time out and exit while a service is still replying."""
        self._service.socket_connect_timeout = self._service.socket_read_timeout = timeout
        results: queue.SimpleQueue[AppriseResult] = queue.SimpleQueue()
        send = partial(Apprise(self._service).notify, body, title, body_format=self._format, log_level=logging.DEBUG)
        threading.Thread(target=lambda: results.put(send()), daemon=True).start()
        try:
            return results.get(timeout=timeout)
        except queue.Empty:
            raise DeliveryError(f"no reply within {timeout:g} s") from None


@contextmanager
def _recorded_replies() -> Iterator[list[requests.Response]]:
    """Record HTTP replies by patching `requests.post`, since Apprise hides a reply that it counts as a success."""
    replies: list[requests.Response] = []
    post = requests.post
    requests.post = partial(post, hooks={"response": lambda reply, **_: replies.append(reply)})
    try:
        yield replies
    finally:
        requests.post = post


def _has_error_code(reply: requests.Response) -> bool:
    with suppress(ValueError, AttributeError):  # Not a JSON object, so the status is all there is to go by.
        return bool(reply.json().get("errcode"))
    return False
