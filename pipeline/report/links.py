"""Links to users and definitions, as HTML. `root` leads from the page being written to the top of the site."""

from functools import cache

from markupsafe import Markup

from pipeline.queries.connection import Row
from pipeline.report.content import Content
from pipeline.report.names import Link, anchor, shorten, user_key

_LONGEST_CLAUSE = 300


class Links:
    def __init__(self, content: Content) -> None:
        self._content = content
        # Tens of thousands of rows use the same few links, so each is escaped once.
        self.user = cache(self._user)
        self.definition = cache(self._definition)

    def of(self, row: Row) -> Link:
        return self._content.users[user_key(row["user_id"], row["username"])].link

    def sentence(self, root: str, change: Row) -> Markup:
        """The words of a change, with links on the names in it."""
        parts = change["detail_parts"]
        html = [shorten(part or "", _LONGEST_CLAUSE) for part in parts]
        for index, user_id in zip(range(1, len(parts), 2), (change["user_id"], change["other_user_id"]), strict=False):
            if parts[index]:
                html[index] = self.user(root, user_id, parts[index])
        return Markup().join(html)

    def _user(self, root: str, user_id: int | None, name: str | None) -> Markup:
        link = self._content.users[user_key(user_id, name)].link
        tag = Markup(' <span class="tag">{}</span>').format(link.tag) if link.tag else ""
        return Markup('<a href="{}{}">{}</a>{}').format(root, link.path, link.label, tag)

    def _definition(self, root: str, name: str | None, gpu: str | None = None, stack: str | None = None) -> str | None:
        """Opens the page at the given GPU and stack."""
        if name is None or name not in self._content.definitions:
            return name
        link = self._content.definitions[name].link
        fragment = f"#{anchor(gpu, stack)}" if gpu and stack else ""
        return Markup('<a href="{}{}{}">{}</a>').format(root, link.path, fragment, breakable(link.label))


def breakable(name: str) -> Markup:
    """Lets a long name wrap at its underscores."""
    return Markup("_<wbr>").join(name.split("_"))
