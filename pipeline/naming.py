"""Find the kernel that a user means: by id, by full name, or by an unambiguous part of the name."""

from collections.abc import Iterable, Mapping
from difflib import SequenceMatcher

from schemas.errors import UsageError

_SUGGESTIONS = 5


def resolve_kernel(text: str, ids_by_name: Mapping[str, int | None]) -> str:
    """The kernel's name. Raises UsageError, with the nearest names, unless exactly one fits."""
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
    if len(fitting) == 1:
        return fitting[0]

    def labelled(names: Iterable[str]) -> str:
        return ", ".join(name if ids_by_name[name] is None else f"{name} (id {ids_by_name[name]})" for name in names)

    if fitting:
        more = ", ..." if len(fitting) > _SUGGESTIONS else ""
        raise UsageError(f"{text!r} fits {len(fitting)} kernels: {labelled(sorted(fitting)[:_SUGGESTIONS])}{more}")
    suggestions = labelled(nearest(wanted, ids_by_name))
    raise UsageError(f"no kernel is called {text!r}" + (f"; the nearest are {suggestions}" if suggestions else ""))


def nearest(text: str, names: Iterable[str]) -> list[str]:
    """The few names most like `text`, which may be a misspelt part of a long name."""

    def likeness(name: str) -> tuple[int, float]:
        matcher = SequenceMatcher(None, text.casefold(), name.casefold())
        return sum(block.size**2 for block in matcher.get_matching_blocks()), matcher.ratio()

    return sorted(sorted(names), key=likeness, reverse=True)[:_SUGGESTIONS]
