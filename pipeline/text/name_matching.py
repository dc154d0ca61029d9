"""Find the kernel, user or choice that somebody means: by id, by full name, or by an unambiguous part of it."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple
from unicodedata import normalize

from pipeline.text.formatting import FEW, first_few
from schemas.errors import UsageError

_BOARD_PATH = re.compile(r"/kernels?/([0-9]+)(?:/([\w-]+))?/?(?:[?#]|$)")
_STACK_PARAMETER = re.compile(r"[?&]evaluation_stack_version=([\w.-]+)")


class User(NamedTuple):
    user_id: int | None  # None for a name that only a republisher has reported.
    username: str
    former_names: Sequence[str] = ()

    @property
    def names(self) -> list[str]:
        return [self.username, *self.former_names]

    def __str__(self) -> str:
        if self.user_id is None:
            return self.username
        return f"{self.username or 'a user not yet seen'} (id {self.user_id})"


class BoardAddress(NamedTuple):
    kernel_id: str
    gpu: str | None
    stack: str | None


def board_address(text: str) -> BoardAddress | None:
    """What the address of a kernel's page or board says, on the site or in its API."""
    if not (path := _BOARD_PATH.search(text.strip())):
        return None
    stack = _STACK_PARAMETER.search(text)
    return BoardAddress(path[1], path[2], stack[1] if stack else None)


def gpu_and_stack(kernel: str, gpu: str | None, stack: str | None) -> tuple[str | None, str | None]:
    """Those that were asked for, and else those in the address by which the kernel was named."""
    address = board_address(kernel)
    return (gpu or address.gpu, stack or address.stack) if address else (gpu, stack)


def resolve_kernel(
    text: str,
    ids_by_name: Mapping[str, int | None],
    retired: Collection[str] = (),
    collections: Mapping[str, Sequence[str]] | None = None,
    *,
    is_whole: bool = False,
) -> str:
    """The kernel's name. Raises UsageError, with the nearest names, unless exactly one fits, or one that is live.

    `collections` has those of each kernel. `is_whole` is for names in files, where a part of a name is a coincidence.
    """
    wanted = text.strip()
    *folders, name = wanted.rstrip("/").split("/")
    if wanted in ids_by_name:
        return wanted
    if address := board_address(wanted):
        fitting = _with_id(address.kernel_id, ids_by_name)
    elif folders:
        of_each = {each: (collections or {}).get(each, ()) for each in ids_by_name}
        fitting = _in_collection(folders[-1], name, of_each, is_whole)
    elif name.isdecimal() and not is_whole:
        # 038 may be an id or the start of a name; a bare number is never taken for a part of a name, like h128.
        fitting = _with_id(name, ids_by_name) or (_with_number(name, ids_by_name) if name.startswith("0") else [])
    else:
        fitting = _with_name(name, ids_by_name, is_whole)
    return _only_kernel(text, fitting, ids_by_name, retired)


def _in_collection(collection: str, name: str, collections: Mapping[str, Sequence[str]], is_whole: bool) -> list[str]:
    """As in L2/035 or L2/035_convnextv2_block_with_grn. The number counts within the collection, and is no id."""
    members = [each for each, own in collections.items() if _slug(collection) in map(_slug, own)]
    if name.isdecimal():
        return _with_number(name, members)
    is_unplaced = name in collections and not collections[name]  # A republisher does not say which it is in.
    return [name] if is_unplaced else _with_name(name, members, is_whole)


def _with_id(kernel_id: str, ids_by_name: Mapping[str, int | None]) -> list[str]:
    return [name for name in ids_by_name if str(ids_by_name[name]) == kernel_id]


def _with_number(number: str, names: Iterable[str]) -> list[str]:
    return [name for name in names if name.startswith(f"{number.zfill(3)}_")]


def _with_name(wanted: str, names: Collection[str], is_whole: bool) -> list[str]:
    if is_whole:
        return [wanted] if wanted in names else [name for name in names if re.sub(r"^\d+_", "", name) == wanted]
    part = _slug(wanted)
    return [name for name in names if _slug(name) == part] or [name for name in names if part in _slug(name)]


def _slug(name: str) -> str:
    return name.casefold().replace("-", "_").replace(" ", "_")


def _only_kernel(text: str, fitting: list[str], ids_by_name: Mapping[str, int | None], retired: Collection[str]) -> str:
    fitting = [name for name in fitting if name not in retired] or fitting
    if len(fitting) == 1:
        return fitting[0]

    def labelled(names: Iterable[str]) -> list[str]:
        return [name if ids_by_name[name] is None else f"{name} (id {ids_by_name[name]})" for name in names]

    if fitting:
        raise ambiguous(text, "kernel", labelled(sorted(fitting)))
    raise unknown(text, "kernel", labelled(nearest(text.strip(), ids_by_name)))


def resolve_user(text: str, users: Sequence[User]) -> User:
    """The closest kind of match decides, so that accounts with near-identical names can each be named."""
    wanted = text.strip()
    part = _folded(wanted)
    fitting = (
        [user for user in users if user.username == text or (wanted.isdecimal() and str(user.user_id) == wanted)]
        or [user for user in users if text in user.former_names]
        or [user for user in users if part in (_folded(name).strip() for name in user.names)]
        # A bare number is an id: a mistyped one must not find somebody who has those digits in their name.
        or [user for user in users if part and not part.isdecimal() and part in _folded("\0".join(user.names))]
    )
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        raise ambiguous(text, "user", sorted(map(str, fitting)))
    names = nearest(wanted, {name for user in users for name in user.names})
    raise unknown(text, "user", list({str(user): None for name in names for user in users if name in user.names}))


def resolve_choice(text: str, noun: str, choices: Collection[str], *, prefix: str = "") -> str:
    """One of a few names, in any letter case, with or without the `prefix` that some of them have."""

    def bare(name: str) -> str:
        return _folded(name).strip().replace("_", " ").replace("-", " ").removeprefix(prefix)

    fitting = [text] if text in choices else [choice for choice in choices if bare(choice) == bare(text)]
    if len(fitting) != 1:
        raise unknown(text, noun, nearest(text, choices))
    return fitting[0]


def ambiguous(text: str, noun: str, labels: Sequence[str]) -> UsageError:
    return UsageError(f"{text!r} fits {len(labels):,} {noun}s: {first_few(labels)}")


def unknown(text: str, noun: str, labels: Sequence[str]) -> UsageError:
    suggestions = f"; the nearest are {', '.join(labels[:FEW])}" if labels else ""
    return UsageError(f"no {noun} is called {text!r}{suggestions}")


def nearest(text: str, names: Iterable[str]) -> list[str]:
    """The few names most like `text`, which may be a misspelt part of a long name."""

    def likeness(name: str) -> tuple[int, float]:
        matcher = SequenceMatcher(None, text.casefold(), name.casefold())
        return sum(block.size**2 for block in matcher.get_matching_blocks()), matcher.ratio()

    return sorted(sorted(names), key=likeness, reverse=True)[:FEW]


def _folded(name: str) -> str:
    return normalize("NFC", name).casefold()
