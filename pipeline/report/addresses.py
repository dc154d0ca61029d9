"""The keys by which addresses and data files name a row's user, definition, stack and result."""

from pipeline.queries.connection import Row
from pipeline.report.content import Content, gpu_stack_of, user_of
from pipeline.report.names import UserKey, anchor


class Addresses:
    """Each is None where there is no such page."""

    def __init__(self, content: Content) -> None:
        self._users = {key: user.link.key for key, user in content.users.items()}
        self._definitions = {name: definition.link.key for name, definition in content.definitions.items()}
        self._stacks = {on: anchor(*on) for on in content.gpu_stacks}

    def user(self, key: UserKey) -> str | None:
        return self._users.get(key)

    def definition(self, name: str) -> str | None:
        return self._definitions.get(name)

    def stack(self, row: Row) -> str | None:
        return self._stacks.get(gpu_stack_of(row))

    def result(self, row: Row) -> str:
        """Its submission's id, or else `by_figures`."""
        return self.by_figures(row) if row["submission_id"] is None else str(row["submission_id"])

    def by_figures(self, row: Row) -> str:
        """A board's ids are not reliable, so this names a result by what outlasts a rename and a rescore."""
        parts = self.definition(row["definition"]), self.stack(row), self.user(user_of(row))
        return "_".join([*map(str, parts), f"{row['latency_ms'] or 0:.6f}"])
