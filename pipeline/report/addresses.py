"""The keys in the report's URLs and data files for users, definitions, results and stacks (evaluator versions)."""

from pipeline.queries.completeness import group_of
from pipeline.queries.connection import Row
from pipeline.report.content import Content, gpu_stack_of, user_of
from pipeline.report.names import UserKey, anchor


class Addresses:
    """`user`, `definition` and `stack` return None for anything that the report has no page or tab for."""

    def __init__(self, content: Content, site_url: str | None) -> None:
        self.site_url = site_url
        self._users = {key: user.link.key for key, user in content.users.items()}
        self._definitions = {name: definition.link.key for name, definition in content.definitions.items()}
        self._stacks = {on: anchor(*on) for on in content.gpu_stacks}
        self._entries = {
            (group_of(row), key): row
            for key, user in content.users.items()
            for entries in user.entries.values()
            for row in entries
        }

    def user(self, key: UserKey) -> str | None:
        return self._users.get(key)

    def definition(self, name: str) -> str | None:
        return self._definitions.get(name)

    def stack(self, row: Row) -> str | None:
        return self._stacks.get(gpu_stack_of(row))

    def result(self, row: Row) -> str:
        """The key of a result: its submission id, or `by_figures` if the result is known only from a board."""
        return self.by_figures(row) if row["submission_id"] is None else str(row["submission_id"])

    def entry(self, row: Row) -> Row | None:
        """The best result that the row's user has on the row's definition, GPU and stack."""
        return self._entries.get((group_of(row), user_of(row)))

    def permalink(self, row: Row) -> str | None:
        return self.site_url and f"{self.site_url}result.html?id={self.result(row)}"

    def by_figures(self, row: Row) -> str:
        """A key for a result without a submission id: definition, GPU, stack, user and latency.

        The ids on published boards are not reliable, and the username and the score change with a rename or a rescore.
        """
        parts = self.definition(row["definition"]), self.stack(row), self.user(user_of(row))
        return "_".join([*map(str, parts), f"{row['latency_ms'] or 0:.6f}"])
