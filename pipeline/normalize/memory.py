"""What is already known, recalled from the warehouse on first use and kept current as reads are folded in."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property

from warehouse.recall import LiveRow, Recall


class LiveRows:
    """The submissions that live listings have shown, by id and by kernel."""

    def __init__(self, recall: Recall) -> None:
        self.by_id: dict[int, LiveRow] = {}
        self._ids_by_kernel: defaultdict[int | None, list[int]] = defaultdict(list)
        for submission_id, row in recall.live_rows():
            self.put(submission_id, row)

    def put(self, submission_id: int, row: LiveRow) -> None:
        known = self.by_id.get(submission_id)
        if known is None or known.kernel_id != row.kernel_id:
            self._ids_by_kernel[row.kernel_id].append(submission_id)
        self.by_id[submission_id] = row

    def of_kernel(self, kernel_id: int) -> Iterator[tuple[int, LiveRow]]:
        ids = sorted(set(self._ids_by_kernel[kernel_id]))
        return ((i, row) for i in ids if (row := self.by_id[i]).kernel_id == kernel_id)


class Memory:
    def __init__(self, recall: Recall) -> None:
        self._recall = recall

    def overrule(self) -> None:
        """A dated file has spoken since the last live reads, so the next ones are news whatever they say."""
        self.rows.by_id = {key: row._replace(is_overruled=True) for key, row in self.rows.by_id.items()}
        self.subjects.update({subject: (None, read_id) for subject, (_, read_id) in self.subjects.items()})

    @cached_property
    def rows(self) -> LiveRows:
        return LiveRows(self._recall)

    @cached_property
    def subjects(self) -> dict[tuple[str, str], tuple[int | None, int]]:
        return self._recall.live_subjects()

    @cached_property
    def last_reads_by_kernel(self) -> dict[int, int]:
        return self._recall.last_reads_by_kernel()

    @cached_property
    def filled_boards(self) -> set[str]:
        return self._recall.filled_boards()

    @cached_property
    def set_aside(self) -> set[int]:
        return self._recall.set_aside()

    @cached_property
    def loaded_files(self) -> set[tuple[str, datetime | None]]:
        return self._recall.loaded_files()

    @cached_property
    def kernel_ids(self) -> dict[str, int]:
        return self._recall.kernel_ids()
