"""Record the history of each subject: a kernel, definition, collection, list of ids or board (a published ranking).

A board that has suddenly lost users may be a faulty reply, so it is put on hold: ignored until the loss is confirmed.
"""

from datetime import datetime

from pipeline import log
from pipeline.normalize import rows
from pipeline.normalize.current_read import CurrentRead
from pipeline.normalize.findings import Findings
from pipeline.normalize.suspect_replies import HOLD_TIME, has_loss_lasted, is_marked, looks_cut
from schemas.api import DEFAULT_GPUS, Collection, KernelSummary
from schemas.records import CollectionBoard, Json, KernelBoard
from warehouse.known_state import Entrant, IdList, KnownState, LiveContent
from warehouse.loading import BulkLoader


class SubjectHistory:
    def __init__(self, known: KnownState, loader: BulkLoader) -> None:
        self._known = known
        self._loader = loader
        self.findings = Findings()  # What the replies now being loaded have shown.

    def observe(
        self,
        read: CurrentRead,
        kind: str,
        subject: str,
        tables: dict[str, list[Json]],
        *,
        even_if_same: bool = False,
        content_id: int | None = None,
        listed_from: datetime | None = None,
    ) -> bool:
        """Record that the read saw the rows in `tables`. Returns False if it was skipped as a repeat or as outdated."""
        content_id = rows.content_id(tables) if content_id is None else content_id
        if read.is_live:
            last = self._known.contents.get((kind, subject))
            if last and read.read_at < last.read_at:  # An older copy, served by a cache.
                self.findings.has_suspect_reply |= last.content_id != content_id
                return False
            is_repeat = last and last.content_id == content_id and not even_if_same
            if last and is_repeat and not self._known.files.is_any_dated(last.read_at, read.read_at):
                return False
            self._known.contents[kind, subject] = LiveContent(content_id, read.read_at, read.sequence, listed_from)
        fact = read.fact(kind=kind, subject=subject, content_id=content_id, listed_from=listed_from)
        self._loader.add("observations", fact)
        for table, contents in tables.items():
            self._loader.add_once(table, content_id, contents)
        return True

    def kernel(self, read: CurrentRead, kernel: KernelSummary) -> None:
        content_id, tables = rows.kernel_content(kernel.id, kernel.name, *kernel.tags or ())
        was_known = read.is_live and ("kernel", str(kernel.id)) in self._known.contents
        if self.observe(read, "kernel", str(kernel.id), tables, content_id=content_id) and was_known:
            self.findings.has_changed_standings = True

    def collection(self, read: CurrentRead, collection: Collection) -> None:
        row = collection.model_dump(include={"name", "kernel_count", "kernel_ids"})
        row |= {"collection_id": collection.id, "gpus": collection.gpu_types or DEFAULT_GPUS}
        kind = "collection" if collection.kernel_ids is None else "collection members"
        self.observe(read, kind, str(collection.id), {"collections": [row]})

    def id_list(self, read: CurrentRead, kind: str, ids: list[int]) -> None:
        # Skip a list from a file, which may be old or partial. Also skip an empty list: it is a fault of the server,
        # and must not count as confirming that the ids missing from an earlier list are gone.
        if not read.is_live or not ids:
            return
        lists = self._known.id_lists[kind]
        if self.observe(
            read, kind, "all", {"id_lists": [{"ids": ids}]}, even_if_same=has_loss_lasted(lists, read.read_at)
        ):
            lists.append(IdList(set(ids), read.read_at))

    def board(self, read: CurrentRead, board: KernelBoard | CollectionBoard, listed_from: datetime | None) -> None:
        """Record a board. If the kernel's submissions were listed along with it, they go back to `listed_from`."""
        content_id, head, entrants, references = read.once(rows.board_rows, board)
        subject = rows.board_subject(head["scope"], head["scope_id"], head["gpu"], head["stack_version"])
        if read.is_live and isinstance(board, KernelBoard) and self._is_on_hold(read, subject, board):
            self.findings.has_suspect_reply = True
            return
        last = self._known.contents.get(("board", subject)) if read.is_live else None
        is_wanted = is_marked(self._known, "absent board", subject) or (
            isinstance(board, KernelBoard)
            and last is not None
            and self._is_repeat_news(subject, board, last, listed_from)
        )
        # Store the board's rows here and not through `observe`, to avoid looking up their ids for an unchanged board.
        if not self.observe(
            read, "board", subject, {}, even_if_same=is_wanted, content_id=content_id, listed_from=listed_from
        ):
            return
        self._loader.add_once("boards", content_id, [head | {"row_ids": [self._row_id(row) for row in entrants]}])
        self._loader.add_once("board_references", content_id, references)
        if read.is_live:
            self.findings.has_changed_standings |= last is None or last.content_id != content_id
            self._known.entrants[subject] = {
                row["user_id"]: Entrant(row["sol_score"], row.get("latency_ms"), row["submitted_at"])
                for row in entrants
            }

    def absent_board(self, read: CurrentRead, subject: str) -> None:
        """Record that a board answered 404. It keeps its last rows. After a day of 404s, it is recorded as closed."""
        if not is_marked(self._known, "absent board", subject):
            self.observe(read, "absent board", subject, {}, even_if_same=True)
        elif read.read_at - self._known.contents["absent board", subject].read_at >= HOLD_TIME:
            is_news = not is_marked(self._known, "closed board", subject)
            self.observe(read, "closed board", subject, {}, even_if_same=is_news)
        self.findings.has_suspect_reply |= not is_marked(self._known, "closed board", subject)

    def _is_repeat_news(
        self, subject: str, board: KernelBoard, last: LiveContent, listed_from: datetime | None
    ) -> bool:
        """Whether an unchanged board should be recorded again, because it confirms the ranks after some other change.

        It should if, since it was last recorded, the kernel's submissions or definition changed, the board was on hold,
        or a repair removed replies from the archive. It also should if the kernel's submissions were fetched with it
        this time, but not last time.
        """
        contents, kernel_id = self._known.contents, board.head.kernel_id
        # An unchanged board shows that a hold was a false alarm, or that a new definition did not change the scores.
        others = filter(None, map(contents.get, [("held board", subject), ("definition", str(kernel_id))]))
        changed_in = max([self._known.last_changes.get(kernel_id, 0), *(other.sequence for other in others)])
        has_listing_at_last = listed_from is not None and last.listed_from is None
        return changed_in > last.sequence or has_listing_at_last or last.read_at <= self._known.lost_at

    def _is_on_hold(self, read: CurrentRead, subject: str, board: KernelBoard) -> bool:
        """A board that looks truncated is on hold for a day, or until the kernel's submissions explain its losses."""
        last = self._known.contents.get(("board", subject))
        if last is None or read.read_at < last.read_at:
            return False
        listed = self._known.rows_of(board.head.kernel_id).values()
        if not looks_cut(board, self._known.entrants.get(subject, {}), last, listed):
            return False
        hold = self._known.contents.get(("held board", subject))
        if hold and hold.sequence > last.sequence:
            return read.read_at - hold.read_at < HOLD_TIME
        self.observe(read, "held board", subject, {}, even_if_same=True)
        log.warning("a board is on hold: it has lost entrants whom the listing does not account for", board=subject)
        return True

    def _row_id(self, row: Json) -> int:
        """The id of a board's row. Each distinct row is stored once, however many versions of the board have it."""
        row_ids, content_id = self._known.board_row_ids, rows.content_id(row)
        if content_id not in row_ids:
            row_ids[content_id] = len(row_ids)
            self._loader.add("board_rows", row | {"row_id": row_ids[content_id], "content_id": content_id})
        return row_ids[content_id]
