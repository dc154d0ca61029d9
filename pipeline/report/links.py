"""HTML links to users, definitions and results. `root` is the path from the page to the site's top, such as "../"."""

from collections.abc import Iterable
from functools import cache
from urllib.parse import urlencode

from markupsafe import Markup

from pipeline.queries.connection import Row
from pipeline.report.addresses import Addresses
from pipeline.report.content import Content, user_of
from pipeline.report.lists import sentence
from pipeline.report.names import Link
from pipeline.report.progress import label_title
from pipeline.text.formatting import spell_stamp


class Links:
    """Pages have a tab for each GPU and stack (evaluator version). A link made from a row opens that row's tab."""

    def __init__(self, content: Content, addresses: Addresses) -> None:
        self._content, self._addresses = content, addresses
        self._users = {user.link.key: user.link for user in content.users.values()}
        self._link = cache(_link)  # Tens of thousands of rows share a few links, so each link is built only once.

    def of(self, row: Row) -> Link:
        return self._content.users[user_of(row)].link

    def to(self, root: str, link: Link, stack: str | None = None) -> Markup:
        return self._link(root, link, stack)

    def user(self, root: str, row: Row) -> Markup:
        return self._link(root, self.of(row), self._addresses.stack(row))

    def users(self, root: str, rows: Iterable[Row]) -> list[Markup]:
        return [self.user(root, row) for row in rows]

    def user_choices(self) -> list[tuple[str, str]]:
        """The (value, text) pairs for a drop-down menu of users."""
        choices = []
        for user in self._content.users.values():
            former = f"(formerly {', '.join(user.former_names)})" if user.former_names else ""
            choices.append((user.link.key, " ".join(filter(None, [user.link.label, user.link.tag, former]))))
        return choices

    def definition_choices(self) -> list[tuple[str, str]]:
        return [(each.link.key, each.link.label) for each in self._content.definitions.values()]

    def labelled(self, root: str, row: Row) -> Markup:
        """A link to the list of the definitions (kernels) that have the row's label, such as a model's name."""
        query = urlencode({"filter": f"{row['label_kind']}:{row['label']}"}, safe=":")
        return Markup('<a href="{}definitions.html?{}">{}</a>').format(root, query, label_title(row))

    def is_among(self, row: Row, entries: Iterable[Row]) -> bool:
        return self._addresses.result(row) in map(self._addresses.result, entries)

    def definition(self, root: str, row: Row) -> str | None:
        name: str | None = row["definition"]
        if name not in self._content.definitions:
            return name
        return self._link(root, self._content.definitions[name].link, self._addresses.stack(row))

    def result(self, root: str, row: Row, text: object = None) -> Markup:
        """A link to a result's page. Its text defaults to the submission id."""
        text = text or ("board only" if row["submission_id"] is None else row["submission_id"])
        return Markup('<a href="{}result.html?id={}">{}</a>').format(root, self._addresses.result(row), text)

    def same_moment(self, root: str, change: Row, text: str) -> Markup:
        """A link to the list of all changes on the same board at the same moment as this change."""
        filters = {
            "at": spell_stamp(change["happened_at"]),
            "definition": self._addresses.definition(change["definition"]),
            "stack": self._addresses.stack(change) or "",
        }
        return Markup('<a href="{}changes.html?{}">{}</a>').format(root, urlencode(filters), text)

    def sentence(self, root: str, change: Row) -> Markup:
        """The sentence that describes a change, with its usernames and its submission id as links."""
        return Markup().join(
            piece
            if isinstance(piece, str)
            else self.result(root, change)
            if "result" in piece
            else self._link(root, self._users[piece["user"]], self._addresses.stack(change))
            for piece in sentence(change, self._addresses)
        )


def _link(root: str, link: Link, stack: str | None) -> Markup:
    label = breakable(link.label) if link.folder == "definitions" else link.label
    tag = Markup(' <span class="tag">{}</span>').format(link.tag) if link.tag else ""
    return Markup('<a href="{}{}{}">{}</a>{}').format(root, link.path, f"#{stack}" if stack else "", label, tag)


def breakable(name: str) -> Markup:
    """Lets a long name wrap at its underscores."""
    return Markup("_<wbr>").join(name.split("_"))
