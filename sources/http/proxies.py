"""Choose a request's proxy from the environment variables.

httpx's own handling parses all the variables at once, and fails on a bad value even if no request would use it.
"""

import ipaddress
import os
import re
from contextlib import suppress
from typing import NamedTuple
from urllib.request import getproxies

import httpx

from schemas.errors import UsageError

_SCHEMES = ("http", "https", "socks5", "socks5h")
_DEFAULT_PORTS = {"http": 80, "https": 443}


class Proxy(NamedTuple):
    url: httpx.URL
    setting: str  # Such as "HTTPS_PROXY". Messages show this and not the URL, which may hold a password.


def proxy_for(url: httpx.URL) -> Proxy | None:
    """Loopback requests never use a proxy: they may carry the token over plain HTTP, and the proxy would see it."""
    if is_loopback(url):
        return None
    settings = getproxies()
    key = url.scheme if url.scheme in settings else "all"
    address = settings.get(key, "").strip()
    if not address or any(_exempts(item, url) for item in re.findall(r"[^,\s]+", settings.get("no", ""))):
        return None
    variables = (f"{key}_proxy", f"{key.upper()}_PROXY")
    setting = next((name for name in variables if os.environ.get(name)), "the system's settings")
    with suppress(httpx.InvalidURL, UnicodeError):
        proxy = httpx.URL(address if "://" in address else f"http://{address}")
        if proxy.scheme in _SCHEMES and proxy.host and (proxy.port or 0) < 2**16:
            return Proxy(proxy, setting)
    raise UsageError(
        f"the proxy in {setting} cannot be used: give an address like http://HOST:PORT or socks5://HOST:PORT, "
        "or exempt the server in NO_PROXY"
    )


def is_loopback(url: httpx.URL) -> bool:
    try:
        return ipaddress.ip_address(url.host).is_loopback
    except ValueError:
        return url.host == "localhost"


def _exempts(item: str, url: httpx.URL) -> bool:
    """Whether an item of NO_PROXY covers the URL. Valid items are `*`, addresses, networks and parent domains."""
    if item == "*":
        return True
    with suppress(ValueError):
        return ipaddress.ip_address(url.host) in ipaddress.ip_network(item, strict=False)
    try:
        named = httpx.URL(item if "://" in item else f"all://{item.lstrip('*.')}")
        is_within = f".{url.host}".endswith(f".{named.host}")
    except (httpx.InvalidURL, UnicodeError):
        return False
    port = url.port or _DEFAULT_PORTS.get(url.scheme)
    return bool(named.host) and is_within and named.scheme in ("all", url.scheme) and named.port in (None, port)
