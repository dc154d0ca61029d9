"""Write the static site."""

import json
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from pipeline.export.folder import replacing
from pipeline.export.privacy import open_shareable
from pipeline.queries.connection import Warehouse
from pipeline.report.content import Content, read_content
from pipeline.report.freshness import read_freshness
from pipeline.report.templating import environment_for
from warehouse.archive.layout import DataDir

Page = tuple[str, str, dict[str, object]]  # Its path, its template, and what it is about.


def write_report(data_dir: DataDir, out: Path, *, include_private: bool = False) -> Path:
    """Returns the index page."""
    freshness = read_freshness(data_dir)  # Read first, so that it is never newer than the data shown.
    with open_shareable(data_dir, include_private=include_private) as connection:
        content = read_content(Warehouse(connection))
    environment = environment_for(content)
    environment.globals.update(
        freshness=freshness, is_synthetic=data_dir.demo_marker.exists(), includes_private=include_private
    )
    with replacing(out, "report", data_dir) as draft:
        for path, template, subject in _pages(content):
            text = environment.get_template(template).render(subject, root="../" * path.count("/"))
            _write(draft / path, text)
        for name in ("report.css", "report.js"):
            _write(draft / "assets" / name, files(__package__).joinpath("assets", name).read_text(encoding="utf-8"))
        _write(draft / "assets" / "pages.js", _search_index(content))
    return out / "index.html"


def _pages(content: Content) -> Iterator[Page]:
    for name in ("index.html", "definitions.html", "users.html"):
        yield name, name, {}
    for definition in content.definitions.values():
        yield definition.link.path, "definition.html", {"definition": definition}
    for user in content.users.values():
        yield user.link.path, "user.html", {"user": user}


def _search_index(content: Content) -> str:
    """A script, since a page opened from disk may not fetch JSON."""
    pages = [(item.link.label, "definition", item.link.path, "") for item in content.definitions.values()]
    for user in content.users.values():
        pages.append((user.link.label, f"user {user.link.tag}".strip(), user.link.path, " ".join(user.former_names)))
    return f"const PAGES = {json.dumps(pages, separators=(',', ':'))};\n".replace("<", "\\u003c")


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")
