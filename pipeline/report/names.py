"""Labels and page paths for users and definitions (kernels). Paths use ids or hashes, as names are untrusted text."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from pipeline.text.escaping import printable

UserKey = int | str  # The user's id, or the username if the user has no id.

_LONGEST_LABEL = 120
_COLLECTION_TITLES = {"all": "All", "l1": "L1", "l2": "L2", "quant": "Quant", "flashinfer-bench": "FlashInfer-Bench"}
COLLECTION_SUBJECTS = {
    "l1": "single operations",
    "l2": "several operations fused into one kernel",
    "quant": "kernels on 8-bit and 4-bit numbers",
    "flashinfer-bench": "kernels for serving language models",
}


@dataclass(frozen=True, slots=True)
class Link:
    folder: str
    key: str  # The id, or a hash of the name.
    name: str
    label: str  # The name, short enough for a table.
    tag: str = ""  # Text such as "#167", shown after the label if the name could be mistaken for another.

    @property
    def path(self) -> str:
        """The page's path, relative to the top of the site."""
        return f"{self.folder}/{self.key}.html"


def user_key(user_id: int | None, username: str | None) -> UserKey:
    return username or "" if user_id is None else user_id


def definition_link(definition_id: int | None, name: str) -> Link:
    return Link("definitions", _key(name if definition_id is None else definition_id), name, shorten(name))


def user_links(users: Iterable[tuple[int | None, str | None]]) -> dict[UserKey, Link]:
    names = {user_key(user_id, name): name if name and name.strip() else "(no name)" for user_id, name in users}
    looks = Counter(map(_look, names.values()))
    links = {}
    for key, name in names.items():
        # A name that mixes ASCII letters with other characters may imitate another name, say with a Cyrillic "a".
        is_confusable = looks[_look(name)] > 1 or (not name.isascii() and re.search("[A-Za-z]", name))
        tag = "" if not is_confusable else f"#{key}" if isinstance(key, int) else "no id"
        links[key] = Link("users", _key(key), name, shorten(name), tag)
    return links


def shorten(text: str, length: int = _LONGEST_LABEL) -> str:
    text = printable(text)
    return text if len(text) <= length else text[: length - 1] + "…"


def collection_title(collection: str | None) -> str:
    return _COLLECTION_TITLES.get(collection or "", collection or "")


def collection_order(collection: str) -> tuple[int, str]:
    return [*_COLLECTION_TITLES, collection].index(collection), collection


def standings_path(collection: str) -> str:
    return f"standings/{anchor(collection).replace('.', '_')}.html"


@cache
def anchor(*parts: str) -> str:
    """Joins the parts with "_" for use in a URL, as in B200_v1.1. A part that is long or not URL-safe is hashed."""
    return "_".join(part if re.fullmatch(r"[A-Za-z0-9.-]{1,40}", part) else _hashed(part) for part in parts)


def _key(key: int | str) -> str:
    return str(key) if isinstance(key, int) else _hashed(key)


def _hashed(text: str) -> str:
    return "n" + hashlib.sha256(text.encode()).hexdigest()[:20]


def _look(name: str) -> str:
    """Reduces a name to how it looks at a glance, so that "User_01" and "userol" come out equal.

    Case, accents, spaces and punctuation are dropped. The digit 0 becomes the letter o, and 1 and i become l.
    """
    letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", shorten(name, 24)).casefold()))
    return letters.translate(str.maketrans("01i", "oll"))
