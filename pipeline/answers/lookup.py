"""Turn the words on a command line into the kernel, user, collection, GPU and stack that the warehouse knows."""

from collections.abc import Sequence

from duckdb import DuckDBPyConnection

from pipeline.naming import User, resolve_choice, resolve_kernel, resolve_user
from schemas.errors import PipelineError

DEFAULT_GPU = "B200"

Setup = tuple[str, str]  # A GPU and a stack version.


class EmptyWarehouseError(PipelineError):
    def __init__(self, what: str) -> None:
        super().__init__(
            f"the warehouse has no {what} yet: `pipeline ingest` fills it from the API, and `pipeline load PATH` "
            "from saved files"
        )


def kernel_ids(connection: DuckDBPyConnection) -> dict[str, int | None]:
    """Every kernel's name, even if only a board or a run page has mentioned it."""
    rows = connection.execute(
        """select definition, max(kernel_id) from (
            select definition, kernel_id from core.kernels
            union all select definition, definition_id from definitions
            union all select distinct definition, null from core.scored_submissions where definition is not null
        ) group by definition"""
    ).fetchall()
    if not rows:
        raise EmptyWarehouseError("kernels")
    return dict(rows)


def find_kernel(connection: DuckDBPyConnection, text: str) -> str:
    return resolve_kernel(text, kernel_ids(connection))


def all_users(connection: DuckDBPyConnection) -> list[User]:
    rows = connection.execute(
        """select
            user_id,
            any_value(username) filter (where valid_to is null),
            coalesce(list(username) filter (where valid_to is not null), [])
        from user_names group by user_id
        union all
        select distinct null, username, [] from core.scored_submissions where user_id is null and username is not null"""
    ).fetchall()
    if not rows:
        raise EmptyWarehouseError("users")
    return [User(*row) for row in rows]


def find_user(connection: DuckDBPyConnection, text: str) -> User:
    return resolve_user(text, all_users(connection))


def find_collection(connection: DuckDBPyConnection, text: str) -> str:
    from schemas.api import COLLECTION_OF_TAG  # Its models are slow to import.

    rows = connection.execute("select collection from core.collections union select collection from standings")
    known = [name for (name,) in rows.fetchall()]
    collection = resolve_choice(text, "collection", {*known, *COLLECTION_OF_TAG.values()})
    if collection not in known:
        raise EmptyWarehouseError(f"definitions of the collection {collection}")
    return collection


def setups_in(connection: DuckDBPyConnection, rows: str, *parameters: object) -> list[Setup]:
    """The GPUs and stacks among `rows`, which is what follows FROM in a query; the newest stack first."""
    return connection.execute(
        f"select distinct gpu, stack_version from {rows} order by stack_order(stack_version) desc, stack_version, gpu",
        parameters,
    ).fetchall()


def choose_setup(connection: DuckDBPyConnection, filled: Sequence[Setup], gpu: str | None, stack: str | None) -> Setup:
    """What was asked for. The rest defaults to the B200 and the newest stack, among those `filled` with results."""
    known = list(filled)
    if gpu is not None or stack is not None or not filled:
        known += setups_in(
            connection,
            """(select gpu, stack_version from core.scored_submissions union select gpu, stack_version from core.boards)
            where gpu is not null and stack_version is not null""",
        )
    if not known:
        raise EmptyWarehouseError("results")
    if gpu is not None:
        gpu = resolve_choice(gpu, "GPU", {setup[0] for setup in known}, prefix="nvidia ")
    if stack is not None:
        stack = resolve_choice(stack, "stack", {setup[1] for setup in known}, prefix="v")

    def fitting(setups: Sequence[Setup]) -> list[Setup]:
        return [setup for setup in setups if gpu in (None, setup[0]) and stack in (None, setup[1])]

    candidates = fitting(filled) or fitting(known) or known
    chosen = min(candidates, key=lambda setup: setup[0] != DEFAULT_GPU)
    return gpu or chosen[0], stack or chosen[1]


def other_setups(filled: Sequence[Setup], chosen: Setup) -> str:
    """A footnote on where else there are results."""
    flags = [
        " ".join([f"--gpu {gpu}"] * (gpu != chosen[0]) + [f"--stack {stack}"])
        for gpu, stack in filled
        if (gpu, stack) != chosen
    ]
    return f"Ranked separately: {', '.join(flags)}." if flags else ""
