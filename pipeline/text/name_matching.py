"""Find the kernel, user or choice that somebody means: by id, by full name, or by an unambiguous part of it."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple
from unicodedata import normalize

from pipeline.text.formatting import FEW, first_few
from schemas.errors import UsageError

# In the URL of a kernel's page or board, on the site or in its API: the kernel's id, and perhaps a GPU.
_BOARD_PATH = re.compile(r"/kernels?/([0-9]+)(?:/([\w-]+))?/?(?:[?#]|$)")
_STACK_PARAMETER = re.compile(r"[?&]evaluation_stack_version=([\w.-]+)")


class User(NamedTuple):
    user_id: int | None  # None if the user is known only from KernelIndex, which gives names but no ids.
    username: str
    former_names: Sequence[str] = ()

    @property
    def names(self) -> list[str]:
        return [self.username, *self.former_names]

    def __str__(self) -> str:
        if self.user_id is None:
            return self.username
        return f"{self.username or 'a user not yet seen'} (id {self.user_id})"


def gpu_and_stack(kernel: str, gpu: str | None, stack: str | None) -> tuple[str | None, str | None]:
    """Returns `gpu` and `stack`. If `kernel` is the URL of a board, a value that is None is taken from that URL."""
    if not (path := _BOARD_PATH.search(kernel.strip())):
        return gpu, stack
    parameter = _STACK_PARAMETER.search(kernel)
    return gpu or path[2], stack or (parameter[1] if parameter else None)


def resolve_kernel(
    text: str,
    ids_by_name: Mapping[str, int | None],
    retired: Collection[str] = (),
    collections: Mapping[str, Sequence[str]] | None = None,
    *,
    is_whole: bool = False,
) -> str:
    """The name of the only kernel that `text` matches. `retired` (delisted) kernels match only as a last resort.

    Raises UsageError, with suggestions, if there is no match or several. `collections` maps each kernel's name to its
    collections. `is_whole` turns off matching by part of a name; it is for names read from files, where a partial match
    would be a coincidence.
    """
    wanted = text.strip()
    *folders, name = wanted.rstrip("/").split("/")
    if wanted in ids_by_name:
        return wanted
    if path := _BOARD_PATH.search(wanted):
        fitting = _with_id(path[1], ids_by_name)
    elif folders:
        of_each = {each: (collections or {}).get(each, ()) for each in ids_by_name}
        fitting = _in_collection(folders[-1], name, of_each, is_whole)
    elif name.isdecimal() and not is_whole:
        # A number is an id, or with a leading zero the prefix of a name, as in 038_softmax. It is never matched inside
        # a name: 128 must not find a kernel called attention_h128.
        fitting = _with_id(name, ids_by_name) or (_with_number(name, ids_by_name) if name.startswith("0") else [])
    else:
        fitting = _with_name(name, ids_by_name, is_whole)
    return _only_kernel(text, fitting, ids_by_name, retired)


def _in_collection(collection: str, name: str, collections: Mapping[str, Sequence[str]], is_whole: bool) -> list[str]:
    """Matches L2/035 or L2/035_convnextv2_block_with_grn. Here 035 is the prefix of a name, and not a kernel id."""
    members = [each for each, own in collections.items() if _slug(collection) in map(_slug, own)]
    if name.isdecimal():
        return _with_number(name, members)
    # A kernel known only from KernelIndex has no collection on record, so its full name matches in any collection.
    is_unplaced = name in collections and not collections[name]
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
    """Tries the exact name or id, then a former name, then a name in any letter case, then part of a name.

    The first step that finds anybody decides, so "Abc" and "abc" can each be named although they differ only in case.
    """
    wanted = text.strip()
    part = _folded(wanted)
    fitting = (
        [user for user in users if user.username == text or (wanted.isdecimal() and str(user.user_id) == wanted)]
        or [user for user in users if text in user.former_names]
        or [user for user in users if part in (_folded(name).strip() for name in user.names)]
        # A number is only ever an id, so that a mistyped id does not match a username with those digits.
        or [user for user in users if part and not part.isdecimal() and part in _folded("\0".join(user.names))]
    )
    if len(fitting) == 1:
        return fitting[0]
    if fitting:
        raise ambiguous(text, "user", sorted(map(str, fitting)))
    names = nearest(wanted, {name for user in users for name in user.names})
    raise unknown(text, "user", list({str(user): None for name in names for user in users if name in user.names}))


def resolve_choice(text: str, noun: str, choices: Collection[str], *, prefix: str = "") -> str:
    """Matches `text` to a choice, ignoring letter case and `prefix`. With the prefix "v", "1.1" matches "v1.1"."""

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
