"""The templates' environment: escaping, and the spelling of figures and links."""

import json
import re
from collections.abc import Callable
from datetime import datetime
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pipeline.output.text import format_latency, printable
from pipeline.report import charts
from pipeline.report.content import Content, Row
from pipeline.report.names import Link, anchor, collection_title, shorten, user_key
from schemas.version import __version__

MISSING = "–"
_LONGEST_CLAUSE = 300


def environment_for(content: Content) -> Environment:
    environment = Environment(
        loader=PackageLoader("pipeline.report"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        score=_or_missing("{:.4f}".format),
        exact_score=_or_missing("{:.6f}".format),
        speedup=_or_missing("{:,.2f}×".format),
        number=_or_missing("{:,}".format),
        latency=_or_missing(format_latency),
        day=_or_missing(lambda moment: moment.date().isoformat()),
        minute=_or_missing(lambda moment: moment.isoformat(" ", "minutes")),
        stamp=_stamp,
        axes=lambda text: ", ".join(f"{name} = {size}" for name, size in json.loads(text).items()),
        collection=collection_title,
        shorten=shorten,
    )
    # Tens of thousands of rows use the same few links, so each is escaped once.
    users = {key: _html(user.link) for key, user in content.users.items()}
    definitions = {name: _html(definition.link) for name, definition in content.definitions.items()}

    def sentence(root: str, change: Row) -> Markup:
        """The words of a change, with links on the names in it."""
        linked, rest = Markup(), change.detail
        for user_id, name in ((change.user_id, change.username), (change.other_user_id, change.other_username)):
            if name and (match := re.search(rf"(?<!\S){re.escape(name)}(?= |\.$)", rest)):
                linked += shorten(rest[: match.start()], _LONGEST_CLAUSE) + users[user_key(user_id, name)][root]
                rest = rest[match.end() :]
        return linked + shorten(rest, _LONGEST_CLAUSE)

    environment.globals.update(
        sentence=sentence,
        content=content,
        version=__version__,
        anchor=anchor,
        charts=charts,
        user_of=lambda row: content.users[user_key(row.user_id, row.username)].link,
        user_link=lambda root, user_id, name: users[user_key(user_id, name)][root],
        definition_link=lambda root, name: definitions[name][root] if name in definitions else name,
    )
    return environment


def _html(link: Link) -> dict[str, Markup]:
    """From the top of the site, and from a folder in it."""
    tag = Markup(' <span class="tag">{}</span>').format(link.tag) if link.tag else ""
    return {root: Markup('<a href="{}{}">{}</a>{}').format(root, link.path, link.label, tag) for root in ("", "../")}


def _visible(value: object) -> object:
    """Autoescape deals with markup; this spells out controls and the marks that reorder or hide text."""
    if value is None:
        return MISSING
    return printable(value) if type(value) is str else value


def _or_missing(spell: Callable[[Any], str]) -> Callable[[object], str]:
    return lambda value: MISSING if value is None else spell(value)


def _stamp(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds") + "Z"
