"""Find the kernel, user or choice that somebody means: by id, by full name, or by an unambiguous part of it."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple
from unicodedata import normalize

from pipeline.text.formatting import FEW, first_few
from schemas.errors import UsageError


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


def resolve_kernel(text: str, ids_by_name: Mapping[str, int | None], retired: Collection[str] = ()) -> str:
    """The kernel's name. Raises UsageError, with the nearest names, unless exactly one fits, or one that is live."""
    wanted = text.strip()
    if wanted in ids_by_name:
        return wanted
    if wanted.isdecimal():
        # 038 may be an id or the start of a name; a bare number is never taken for a part of a name, like h128.
        by_id = [name for name, kernel_id in ids_by_name.items() if str(kernel_id) == wanted]
        fitting = by_id or [name for name in ids_by_name if wanted.startswith("0") and name.startswith(f"{wanted}_")]
    else:
        part = wanted.casefold().replace("-", "_").replace(" ", "_")
        folded = {name: name.casefold().replace("-", "_").replace(" ", "_") for name in ids_by_name}
        fitting = [name for name in folded if folded[name] == part] or [name for name in folded if part in folded[name]]
    return _only_kernel(text, fitting, ids_by_name, retired)


def resolve_whole_name(text: str, ids_by_name: Mapping[str, int | None], retired: Collection[str] = ()) -> str:
    """The kernel that has this name, with or without its number. For names in files, where a part is a coincidence."""
    fitting = [text] if text in ids_by_name else [name for name in ids_by_name if re.sub(r"^\d+_", "", name) == text]
    return _only_kernel(text, fitting, ids_by_name, retired)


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
