"""The earlier figures and owners that a collector may rightly still hold, because no reply has shown the new ones.

A result that is neither listed nor its user's best is never read again. If it is timed again or changes owner, the past
boards that hold it keep what they had. A new scale is different: those boards must then be called incomplete.
"""

from collections import defaultdict
from dataclasses import dataclass

from pipeline.demo.upstream import listed_at

# Fewer than the 50 of a page, which may end among rows that share a time.
SURELY_LISTED = 40


@dataclass
class NewScale:
    """A rescore on one board that has yet to be read."""

    old_figures: dict  # By submission id.
    witnesses: set  # The entries that had been read before it, and so can show that their scores have changed.
    was_read_in_part: bool = False


class Versions:
    def __init__(self, upstream):
        self.hidden = set()  # The ids that may belong on a past board, although no board showed them then.
        self.split = set()  # Those that changed both owner and latency unseen, which makes two results of them.
        self.owners = defaultdict(set)  # By id, all that it has had before.
        self._upstream = upstream
        self._old_figures = defaultdict(set)
        self._old_owners = defaultdict(set)
        self._timed_again = set()
        self._entries_read = defaultdict(set)  # By group.
        self._new_scales = defaultdict(list)  # By group.

    def figures_of(self, row):
        return {_figures(row), *self._old_figures.get(row["id"], ())}

    def owners_of(self, row):
        return {row["user_id"], *self._old_owners.get(row["id"], ())}

    def note_new_figures(self, rows):
        for row in rows:
            self._old_figures[row["id"]].add(_figures(row))

    def note_new_timings(self, rows, rivals):
        ids = {row["id"] for row in rows}
        self._timed_again |= ids
        self.split |= ids & self._old_owners.keys()
        self.hidden |= {row["id"] for row in rivals}

    def note_new_owner(self, rows, new_owner):
        for row in rows:
            self._old_owners[row["id"]] |= {row["user_id"], new_owner}
            self.owners[row["id"]].add(row["user_id"])
        self.split |= self._timed_again & {row["id"] for row in rows}
        self.hidden |= {row["id"] for row in rows}

    def note_new_scale(self, rows):
        for group in {group_of(row) for row in rows}:
            old_figures = {row["id"]: _figures(row) for row in rows if group_of(row) == group}
            self._new_scales[group].append(NewScale(old_figures, self._entries_read[group] - self.split))

    def note_tick(self, fully_read):
        """`fully_read` are the kernels whose definitions and boards the tick read without a fault.

        If a board is read before its definition and all its entries are new, those later keep their scores. By the
        rule, the change of the definition is then no rescore.
        """
        for group, scales in list(self._new_scales.items()):
            entries = self._entries(group) - self.split
            for scale in scales:
                scale.was_read_in_part |= group[0] not in fully_read
                if scale.was_read_in_part and not scale.witnesses & entries:
                    for key, figures in scale.old_figures.items():
                        self._old_figures[key].add(figures)
            if group[0] in fully_read:
                del self._new_scales[group]

    def note_read(self, group):
        """The board and the listing have been read as they are now."""
        self._entries_read[group] = self._entries(group)
        listed = {row["id"] for row in self.listed(group[0]) if group_of(row) == group}
        for key in (self._entries_read[group] | listed) - self.split:
            self._old_figures.pop(key, None)
            self._old_owners.pop(key, None)
            self._timed_again.discard(key)
            self.hidden.discard(key)

    def listed(self, kernel_id):
        rows = (row for row in self._upstream.rows.get(kernel_id, ()) if row["submission_mode"] == "release")
        return sorted(rows, key=listed_at)[-SURELY_LISTED:]

    def _entries(self, group):
        is_served = group[0] in self._upstream.kernels
        return {entry["submission_id"] for entry in self._upstream.ranking(*group)} if is_served else set()


def group_of(row):
    return row["kernel_id"], row["gpu_type"], row["evaluation_stack_version"]


def _figures(row):
    return row["latency_ms"], row["sol_score"]
