"""Finds the result that a user names: by an id or a digest, or as USER@KERNEL for that user's entry (best result)."""

from typing import NamedTuple

from pipeline.queries import lookup
from pipeline.queries.completeness import Completeness
from pipeline.queries.connection import Row, Warehouse
from pipeline.queries.references import ENTRY_COLUMNS, Reference, find_reference, looks_like_reference
from pipeline.text.name_matching import gpu_and_stack, resolve_user
from schemas.errors import UsageError


class Scope(NamedTuple):
    """The --kernel, --gpu and --stack options, which say on which leaderboard to look for a username or a row's id."""

    kernel: str | None
    gpu: str | None
    stack: str | None


def find_result(warehouse: Warehouse, text: str, scope: Scope, beside: Row | None = None) -> Reference:
    """Resolves `text` to a result. `beside` is the other result, if two are being compared.

    A username without @KERNEL means that user's best result on --kernel, or else on the leaderboard of `beside`.
    """
    kernel = scope.kernel or (beside and beside["definition"])
    users_and_kernels = [(text, kernel)] if kernel else []
    # A username may contain an @. Split the text as USER@KERNEL only if no user has ever had the whole text as a name.
    if "@" in text and not any(text in user.names for user in lookup.all_users(warehouse)):
        who, _, where = text.rpartition("@")
        users_and_kernels.insert(0, (who, where))

    failures = []
    if not users_and_kernels or (looks_like_reference(text) and (text.isdecimal() or len(text) >= 8)):
        try:
            return find_reference(warehouse, text, scope.kernel and lookup.find_kernel(warehouse, scope.kernel))
        except UsageError as error:
            if not scope.kernel:
                raise
            failures.append(error)
    for who, where in users_and_kernels:
        try:
            return Reference.of_entry(_entry(warehouse, who, where, scope, beside))
        except UsageError as error:
            failures.append(error)
    raise failures[0]


def _entry(warehouse: Warehouse, who: str, kernel: str, scope: Scope, beside: Row | None) -> Row:
    definition, user = lookup.find_kernel(warehouse, kernel), resolve_user(who, lookup.all_users(warehouse))
    own: Row = {"definition": definition, "user_id": user.user_id, "username": user.username}
    ranked_on = lookup.gpu_stacks(warehouse, "leaderboard", **own)
    if beside is not None and scope.gpu is None and scope.stack is None:
        same = lookup.GpuStack(beside["gpu"], beside["stack_version"])
        ranked_on = [same] if same in ranked_on else ranked_on
    gpu, stack = lookup.choose_gpu_stack(warehouse, ranked_on, *gpu_and_stack(kernel, scope.gpu, scope.stack))
    if not (rows := warehouse.select("leaderboard", ENTRY_COLUMNS, gpu=gpu, stack_version=stack, **own)):
        where = f" ({gpu}, stack {stack})" if ranked_on else ""
        warning = Completeness(warehouse).of_boards([(definition, gpu, stack)])
        raise UsageError(f"{user} has no ranked result on {definition}{where}" + (f". {warning}" if warning else ""))
    return rows[0]
