"""Turn a chat's own webhook address into the URL that Apprise, the notification library, needs for that chat."""

import re
from urllib.parse import parse_qsl, urlencode

from apprise import NotifyBase
from apprise.plugins.google_chat import NotifyGoogleChat
from apprise.plugins.workflows import NotifyWorkflows

# Apprise accepts the webhook addresses of these chats unchanged. It accepts Slack's and others too, but we post to such
# chats directly, because they take our own JSON, which has the events as data as well as text.
_KNOWN_TO_APPRISE: tuple[type[NotifyBase], ...] = (NotifyGoogleChat, NotifyWorkflows)
# Each chat's Apprise scheme, its host, and its path. The token is in the path, or else in the named query parameter.
_CHATS = (
    ("discord", r"(?:ptb\.|canary\.)?discord(?:app)?\.com", r"api(?:/v\d+)?/webhooks/(\d+/[\w-]+)", None),
    ("feishu", r"open\.feishu\.cn", r"open-apis/bot/v2/hook/([\w-]+)", None),
    ("lark", r"open\.larksuite\.com", r"open-apis/bot/v2/hook/([\w-]+)", None),
    ("wecombot", r"qyapi\.weixin\.qq\.com", "cgi-bin/webhook/send", "key"),
    ("dingtalk", r"oapi\.dingtalk\.com", "robot/send", "access_token"),
)


def apprise_url(url: str) -> str | None:
    """The URL to give to Apprise, or None if we should POST our own JSON to the address."""
    if not url.lower().startswith(("http://", "https://")):
        return url
    if any(chat.parse_native_url(url) for chat in _KNOWN_TO_APPRISE):
        return url
    address, _, query = url.partition("#")[0].partition("?")
    parameters = dict(parse_qsl(query))
    for scheme, host, path, token_parameter in _CHATS:
        if match := re.fullmatch(rf"https?://{host}(?::443)?/{path}/?", address, re.IGNORECASE):
            token = parameters.pop(token_parameter, "") if token_parameter else match[1]
            return f"{scheme}://{token}/?{urlencode(parameters)}".removesuffix("?")
    return None
