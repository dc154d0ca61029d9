"""Resolves command-line arguments to the kernels, users, collections, GPUs and stacks in the warehouse."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

from pipeline.queries.connection import Warehouse
from pipeline.text.name_matching import User, resolve_choice, resolve_kernel, resolve_user
from schemas.errors import PipelineError

DEFAULT_GPU = "B200"
SUBMISSION_ADDRESS = re.compile(r"\S*/submissions?/([0-9]{1,18})/?(?:[?#]\S*)?")  # A URL on the site or in its API.

_KERNELS = """
    select definition, is_retired, collections from core.known_definitions left join core.kernels using (definition)
"""
_USERS = """
    select user_id, any_value(username) filter (where valid_to is null),
        coalesce(list(username) filter (where valid_to is not null), [])
    from user_names group by user_id
    union all
    select distinct null, username, [] from core.scored_submissions where user_id is null and username is not null
"""
_KNOWN_GPU_STACKS = """(
    from (select gpu, stack_version from core.scored_submissions union select gpu, stack_version from core.boards)
    where gpu is not null and stack_version is not null
)"""


class GpuStack(NamedTuple):
    """A GPU and a version of the evaluation stack. Results are ranked together only if they share both."""

    gpu: str
    stack_version: str


class EmptyWarehouseError(PipelineError):
    def __init__(self, what: str) -> None:
        super().__init__(
            f"the warehouse has no {what} yet: `pipeline ingest` fills it from the API, and `pipeline load PATH` "
            "from saved files"
        )


def kernel_ids(warehouse: Warehouse) -> dict[str, int | None]:
    if not (rows := warehouse.select("core.known_definitions")):
        raise EmptyWarehouseError("kernels")
    return {row["definition"]: row["definition_id"] for row in rows}


def kernel_finder(warehouse: Warehouse, *, is_whole: bool = False) -> Callable[[str], str]:
    """Returns a function that resolves text to a kernel's name, without querying the list of kernels each time."""
    ids, kernels = kernel_ids(warehouse), warehouse.rows(_KERNELS)
    retired = [row["definition"] for row in kernels if row["is_retired"]]
    collections = {row["definition"]: row["collections"] or () for row in kernels}

    @cache
    def find(text: str) -> str:
        if address := SUBMISSION_ADDRESS.fullmatch(text.strip()):
            query = "select definition from core.scored_submissions where submission_id = ? and definition is not null"
            text = warehouse.value(query, int(address[1])) or text
        return resolve_kernel(text, ids, retired, collections, is_whole=is_whole)

    return find


def find_kernel(warehouse: Warehouse, text: str) -> str:
    return kernel_finder(warehouse)(text)


def all_users(warehouse: Warehouse, new_ids: Iterable[int] = ()) -> list[User]:
    """The known users, plus a user without a name for each of `new_ids` that matches no known user's id or name."""
    users = [User(*row.values()) for row in warehouse.rows(_USERS)]
    taken = {name for user in users for name in (str(user.user_id), *user.names)}
    users += [User(user_id, "") for user_id in new_ids if str(user_id) not in taken]
    if not users:
        raise EmptyWarehouseError("users")
    return users


def find_users(warehouse: Warehouse, texts: Sequence[str], *, may_be_new: bool = False) -> list[User]:
    """Resolves each text to a user, and drops duplicates.

    With `may_be_new`, an unknown numeric id is not an error: it is taken for a user who has not submitted yet.
    """
    ids = {int(text) for text in texts if may_be_new and re.fullmatch(r" *[1-9][0-9]{0,17} *", text)}
    known = all_users(warehouse, ids) if texts else []
    return list({str(user): user for user in (resolve_user(text, known) for text in texts)}.values())


def accounts_of(users: Sequence[User]) -> list[int | str]:
    """The users as the SQL macros expect them: by id, or by name if a user has no id."""
    return [user.username if user.user_id is None else user.user_id for user in users]


def find_collection(warehouse: Warehouse, text: str) -> str:
    from schemas.api import COLLECTION_OF_TAG  # Imported here because that module is slow to import.

    known = warehouse.column("select collection from core.collections union select collection from standings")
    collection = resolve_choice(text, "collection", {*known, *COLLECTION_OF_TAG.values()})
    if collection not in known:
        raise EmptyWarehouseError(f"definitions of the collection {collection}")
    return collection


def gpu_stacks(warehouse: Warehouse, view: str, **equal: Any) -> list[GpuStack]:
    """The pairs of GPU and stack that have rows in the view, the newest stack first."""
    order = "stack_order(stack_version) desc, stack_version, gpu"
    return [GpuStack(**row) for row in warehouse.select(view, "distinct gpu, stack_version", order, **equal)]


def choose_gpu_stack(warehouse: Warehouse, ranked: Sequence[GpuStack], gpu: str | None, stack: str | None) -> GpuStack:
    """Resolves `gpu` and `stack`, and chooses a default for either if it is None.

    The default comes from `ranked`, the pairs that have ranked results, if any of them fits. The B200 is preferred, and
    then the newest stack.
    """
    known = list(ranked)
    if gpu is not None or stack is not None or not ranked:
        known += gpu_stacks(warehouse, _KNOWN_GPU_STACKS)
    if not known:
        raise EmptyWarehouseError("results")
    if gpu is not None:
        gpu = resolve_choice(gpu, "GPU", {each.gpu for each in known}, prefix="nvidia ")
    if stack is not None:
        stack = resolve_choice(stack, "stack", {each.stack_version for each in known}, prefix="v")
    fitting = [each for each in known if gpu in (None, each.gpu) and stack in (None, each.stack_version)]
    candidates = [each for each in fitting if each in ranked] or fitting or known
    chosen = min(candidates, key=lambda each: each.gpu != DEFAULT_GPU)
    return GpuStack(gpu or chosen.gpu, stack or chosen.stack_version)
