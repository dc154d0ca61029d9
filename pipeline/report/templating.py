"""Sets up Jinja for the report's templates: escaping, filters that format figures, and global variables."""

import json
from datetime import date
from functools import partial

from jinja2 import Environment, PackageLoader, StrictUndefined

from pipeline.report import atom, charts, progress, time_charts
from pipeline.report.addresses import Addresses
from pipeline.report.content import RARE_KINDS, RECENT_OF_A_RARE_KIND, Content
from pipeline.report.links import Links, breakable
from pipeline.report.lists import MISSING, best_results, or_missing
from pipeline.report.names import COLLECTION_SUBJECTS, anchor, collection_title, shorten, standings_path
from pipeline.text import formatting
from pipeline.text.escaping import printable
from schemas.version import __version__
from sources.known import LEADERBOARD, source_named


def environment_for(content: Content, addresses: Addresses) -> Environment:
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
        score=partial(or_missing, formatting.spell_score),
        exact_score=partial(or_missing, "{:.6f}".format),
        speedup=partial(or_missing, formatting.spell_speedup),
        number=partial(or_missing, "{:,}".format),
        latency=partial(or_missing, formatting.spell_latency),
        ineligible=formatting.spell_ineligible,
        day=partial(or_missing, formatting.spell_day),
        date=date.isoformat,
        minute=partial(or_missing, formatting.spell_minute),
        stamp=formatting.spell_stamp,
        axes=lambda text: ", ".join(f"{name} = {size}" for name, size in json.loads(text).items()),
        collection=collection_title,
        shorten=shorten,
        breakable=breakable,
    )
    links = Links(content, addresses)
    republishers = [source.title for source in map(source_named, content.totals["sources"]) if source.is_republisher]
    environment.globals.update(content=content, version=__version__, anchor=anchor, standings_path=standings_path)
    environment.globals.update(charts=charts, time_charts=time_charts, progress=progress, links=links)
    environment.globals.update(leaderboard=LEADERBOARD, republishers=republishers, feed_path=atom.PATH)
    environment.globals.update(best_results=partial(best_results, addresses), collection_subjects=COLLECTION_SUBJECTS)
    environment.globals.update(rare_kinds=RARE_KINDS, recent_of_a_rare_kind=RECENT_OF_A_RARE_KIND)
    return environment


def _visible(value: object) -> object:
    """Shows None as a dash, and escapes control characters and invisible marks, which Jinja's autoescape leaves."""
    if value is None:
        return MISSING
    return printable(value) if type(value) is str else value
