"""Write the HTML report, which is a static website."""

from collections.abc import Iterator
from importlib.resources import files
from itertools import chain, starmap
from pathlib import Path

from pipeline.checks.status import Status
from pipeline.export.folder import replacing
from pipeline.export.privacy import Sharing, open_release, shareable
from pipeline.queries.connection import Row, Warehouse
from pipeline.report import atom, lists
from pipeline.report.addresses import Addresses
from pipeline.report.content import Content, read_content
from pipeline.report.names import standings_path
from pipeline.report.packing import as_script
from pipeline.report.results import ResultFiles
from pipeline.report.search import search_files
from pipeline.report.templating import environment_for
from warehouse.archive.layout import DataDir

_SINGLE_PAGES = ("index", "definitions", "users", "changes", "results", "result", "search")
# Every page runs these, in this order, as the one file assets/common.js.
_COMMON_SCRIPTS = ("dom", "data", "history", "stacks", "cells", "tables", "matches", "search-box", "age")


def write_report(data_dir: DataDir, out: Path, sharing: Sharing, site_url: str | None = None) -> Path:
    """Returns the path of the index page. `site_url` must end in a slash."""
    # The warehouse cannot say when the leaderboard was last checked, because a job that finds nothing new leaves it as
    # it is. The status is read before the warehouse, so that the report never claims to be fresher than its data.
    status = Status(data_dir)
    freshness = {"current_at": status.current_at(), "stale_reason": status.stale_reason()}
    with (
        open_release(data_dir) as release,
        replacing(out, "report", data_dir) as draft,
        shareable(release, sharing) as connection,
    ):
        flags = {"is_synthetic": data_dir.demo_marker.exists(), "includes_private": sharing.include_private}
        for path, text in _files(Warehouse(connection), site_url, {"freshness": freshness, **flags}):
            (draft / path).parent.mkdir(parents=True, exist_ok=True)
            (draft / path).write_text(text, encoding="utf-8")
    return out / "index.html"


def _files(warehouse: Warehouse, site_url: str | None, about_the_report: Row) -> Iterator[tuple[str, str]]:
    content = read_content(warehouse)
    addresses = Addresses(content, site_url)
    results = ResultFiles(warehouse, addresses)
    environment = environment_for(content, addresses)
    environment.globals.update(about_the_report, result_files=results, snapshot=results.snapshot)

    yield atom.PATH, atom.atom_file(warehouse, addresses, is_synthetic=about_the_report["is_synthetic"])
    yield as_script("changes", lists.change_rows(warehouse, addresses))
    yield as_script("results", lists.result_rows(warehouse, addresses))
    yield from starmap(as_script, chain(search_files(warehouse, content, addresses), results))

    environment.globals.update(headroom=lists.headroom_tables(warehouse, addresses))
    for path, template, variables in _pages(content):
        yield path, environment.get_template(template).render(variables, root="../" * path.count("/"))
    assets = {asset.name: asset.read_text("utf-8") for asset in files(__package__).joinpath("assets").iterdir()}
    assets["common.js"] = "\n".join(assets.pop(f"{name}.js") for name in _COMMON_SCRIPTS)
    yield from ((f"assets/{name}", text) for name, text in assets.items())


def _pages(content: Content) -> Iterator[tuple[str, str, dict[str, object]]]:
    """Yields each page's path, its template and the template's variables."""
    for name in _SINGLE_PAGES:
        yield f"{name}.html", f"{name}.html", {}
    for collection in content.collections:
        yield standings_path(collection), "standings.html", {"collection": collection}
    for definition in content.definitions.values():
        yield definition.link.path, "definition.html", {"definition": definition}
    for key, user in content.users.items():
        yield user.link.path, "user.html", {"user": user, "user_key": key}
