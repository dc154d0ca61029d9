"""The data files that the report's search looks through. assets/matches.js ranks the matches."""

from collections import defaultdict
from collections.abc import Iterator
from urllib.parse import urlencode

from pipeline.queries import site
from pipeline.queries.connection import Row, Warehouse
from pipeline.report.addresses import Addresses
from pipeline.report.content import Content, user_of
from pipeline.report.names import anchor, collection_title, shorten, standings_path
from pipeline.report.packing import DataFile
from pipeline.report.progress import RANKED_KINDS
from pipeline.text.escaping import printable

# A searchable id or hash, its kind, the page that it leads to, and the URL keys of its user and definition.
Reference = tuple[str, str, str, str | None, str | None]

_KINDS = {
    "BenchmarkRun": "run digest",
    "earlier run": "earlier run digest",
    "ImplementationRevision": "revision digest",
    "OperationSpec": "operation digest",
    "WorkloadSuite": "suite digest",
    "BenchmarkProtocol": "protocol digest",
    "ExecutionEnvironment": "environment digest",
}


def search_files(warehouse: Warehouse, content: Content, addresses: Addresses) -> Iterator[DataFile]:
    """Yield a file of names, and a file of ids and hashes per first character, so a search need not load them all."""
    files: dict[str, list[Reference]] = defaultdict(list)
    for reference in _references(warehouse, content, addresses):
        if reference[0][:1] in set("0123456789abcdef"):
            files[reference[0][0]].append(reference)
    yield from ((f"references/{first}", references) for first, references in files.items())
    yield "names", _names(content) | {"references": sorted(files)}


def _names(content: Content) -> Row:
    definitions = {
        each.link.key: {
            "label": each.link.label,
            "collection": printable(collection_title(each.facts["collection"])),
            "tags": list(map(shorten, each.facts["tags"] or [])),
            "kinds": [f"{kind}:{row['label']}" for kind in RANKED_KINDS for row in each.labels[kind]],
        }
        for each in content.definitions.values()
    }
    users = {
        each.link.key: {"label": each.link.label, "tag": each.link.tag, "former": list(map(shorten, each.former_names))}
        for each in content.users.values()
    }
    collections = {standings_path(name): shorten(collection_title(name)) for name in content.collections}
    return {"definitions": definitions, "users": users, "collections": collections}


def _references(warehouse: Warehouse, content: Content, addresses: Addresses) -> Iterator[Reference]:
    def of_result(reference: str, kind: str, row: Row) -> Reference:
        owners = addresses.user(user_of(row)), addresses.definition(row["definition"])
        return reference, _KINDS.get(kind, kind), f"result.html?id={addresses.result(row)}", *owners

    for row in warehouse.each(site.OWN_REFERENCES):
        yield of_result(row["reference"], row["kind"], row)
    for definition in content.definitions.values():
        for group in definition.groups.values():
            for row in group.entries:
                if row["submission_id"] is None and row["board_submission_id"] is not None:
                    yield of_result(str(row["board_submission_id"]), "board id", row)
    for row in warehouse.each(site.SHARED_REFERENCES):
        key = addresses.definition(row["definition"])
        filters = {"definition": key, "stack": row["stack"] and anchor(*row["stack"])}
        query = urlencode({name: value for name, value in filters.items() if value})
        path = f"definitions/{key}.html" if key and not row["stack"] else f"results.html?{query}"
        kind: str = row["kind"]
        yield row["reference"], _KINDS.get(kind, kind), path, None, key
