"""Hold a warehouse to what really happened. It shares no code with the SQL, and knows nothing of reads."""

from collections import Counter, defaultdict
from datetime import datetime, timedelta

from pipeline.checks.leaders import check_leaders
from schemas.api import COLLECTION_OF_TAG
from tests.soak.faults import MADE_UP_ID
from tests.soak.versions import group_of
from tests.soak.world import counts

INSTANT = timedelta(microseconds=1)
NEEDED_FOR_CAUSE = {
    "correction": (),
    "rescore": ("rescore", "move_bounds", "change_cases", "evaluate_again", "evaluate_board_again"),
    "new_owner": ("merge_accounts",),
}
# An empty board has no row to carry is_complete, so the groups come from the doubts.
BOARDS = """
select kernel_id, gpu, stack_version, is_complete(doubts, $1::timestamp, $1::timestamp), coalesce(entries, [])
from core.doubts
inner join core.kernels using (definition)
left join (
    select definition, gpu, stack_version,
        list((user_id, latency_ms, published_sol_score, submitted_at, is_complete, username) order by rank) as entries
    from leaderboard_as_of($1::timestamp) group by all
) using (definition, gpu, stack_version)
"""
CLOSED = """
select kernel_id, gpu, stack_version from core.doubts inner join core.kernels using (definition)
where list_contains([doubt.reason for doubt in doubts if doubt.ends_at = 'infinity'], 'closed')
"""
STANDINGS = """
select collection, gpu, stack_version, is_complete(doubts, null, null), coalesce(entries, [])
from core.collection_doubts
left join (
    select collection, gpu, stack_version,
        list((user_id, sol_score, solved_count, is_complete) order by rank) as entries
    from standings where rank is not null group by all
) using (collection, gpu, stack_version)
"""
RANKS = """
select kernel_id, null, gpu, stack_version, user_id, rank from leaderboard inner join core.kernels using (definition)
union all
select null, collection, gpu, stack_version, user_id, rank from standings where rank is not null
"""


class Model:
    def __init__(self, world, random):
        self.checked = Counter()
        self._world = world
        self._random = random
        self._ranks = None  # Those of a poller that applies the feed to the first boards.
        self._cursor = 0
        self._told = Counter()
        self._served = set()  # The groups whose boards have been called complete while they were served.

    def check(self, connection, *, expects_all_complete=False):
        """Whatever is called complete must be right, unless it has changed since it could last be read."""
        assert list(check_leaders(connection)) == []
        doubted = [*self._check_boards(connection), *self._check_standings(connection)]
        if expects_all_complete:
            self._check_only_closed(connection, doubted)
        for moment in self._some_moments():
            self._check_past(connection, moment)
        self._check_feed(connection)

    def check_listed_rows(self, connection, kernel_ids):
        """However stale its board was, an answer that is called complete lacks no row that was listed with it."""
        for *group, is_complete, entries in connection.execute(BOARDS, [None]).fetchall():
            if is_complete and group[0] in kernel_ids:
                scores = {entry[0]: entry[2] for entry in entries}
                rows = [row for row in self._world.versions.listed(group[0]) if list(group_of(row)) == group]
                assert all(row["sol_score"] <= scores.get(row["user_id"], -1) for row in filter(counts, rows)), group

    def _check_only_closed(self, connection, doubted):
        """After a day of clean reads, all is complete but the boards that are switched off, and their standings."""
        world = self._world
        closed = set(connection.execute(CLOSED).fetchall())
        off = {group_of(row) for row in world.upstream.all_rows() if world.is_off(*group_of(row))}
        assert {group for group in closed if group[0] in world.upstream.kernels and not world.is_off(*group)} == set()
        assert {group for group in off if group in self._served} <= closed, "these are switched off, but not closed"
        for place, gpu, stack in doubted:
            kernel_ids = world.upstream.kernels if isinstance(place, str) else [place]
            assert any(world.is_off(key, gpu, stack) for key in kernel_ids), f"{place, gpu, stack} is incomplete"
        self.checked["boards found closed"] += len(closed)

    def _is_read(self, kernel_id):
        return kernel_id in self._world.upstream.kernels and kernel_id not in self._world.unread

    def _check_boards(self, connection):
        upstream, groups = self._world.upstream, set()
        for kernel_id, gpu, stack, is_complete, entries in connection.execute(BOARDS, [None]).fetchall():
            groups.add((kernel_id, gpu, stack))
            assert all(entry[4] == is_complete for entry in entries)
            if not self._is_read(kernel_id):
                continue
            self.checked[f"boards called {'' if is_complete else 'in'}complete"] += 1
            if not is_complete:
                yield kernel_id, gpu, stack
                continue
            fields = ("user_id", "latency_ms", "sol_score", "username")
            truth = [tuple(map(row.get, fields)) for row in upstream.ranking(kernel_id, gpu, stack)]
            assert [(*entry[:3], entry[5]) for entry in entries] == truth, (kernel_id, gpu, stack)
            if truth and not self._world.is_off(kernel_id, gpu, stack):
                self._served.add((kernel_id, gpu, stack))
                self._world.versions.note_read((kernel_id, gpu, stack))
        assert {
            group_of(row) for row in upstream.all_rows() if counts(row) and self._is_read(row["kernel_id"])
        } <= groups

    def _check_standings(self, connection):
        upstream = self._world.upstream
        if any(key is None or key in upstream.kernels for key in self._world.unread):
            return
        ids = {COLLECTION_OF_TAG.get(tag, tag.lower()): key for key, tag in upstream.collections.items()} | {
            "all": None
        }
        rows = connection.execute(STANDINGS).fetchall()
        assert ids.keys() <= {row[0] for row in rows}
        for collection, gpu, stack, is_complete, entries in rows:
            self.checked[f"standings called {'' if is_complete else 'in'}complete"] += 1
            assert all(entry[3] == is_complete for entry in entries)
            if not is_complete:
                yield collection, gpu, stack
                continue
            truth = upstream.standings(ids[collection], gpu, stack)
            assert [(row["user_id"], row["solved_count"]) for row in truth] == [entry[:3:2] for entry in entries], (
                collection
            )
            assert all(abs(row["sol_score"] - entry[1]) < 1e-6 for row, entry in zip(truth, entries, strict=True))

    def _some_moments(self):
        """Around changes and submissions, the recent ones most of all."""
        changed = sorted(at for changes in self._world.changes.values() for at, *_ in changes)
        submitted = sorted({_submitted_at(row) for row in self._world.rows.values()})
        pools = filter(None, (changed[-3:], changed, submitted[-5:], submitted))
        return [self._random.choice(pool) + self._random.choice([-INSTANT, timedelta(minutes=5)]) for pool in pools]

    def _check_past(self, connection, moment):
        """A result that counted then, and that still does or went later, must count. One that did neither must not."""
        versions = self._world.versions
        may, must = defaultdict(list), defaultdict(list)
        for row in self._world.rows.values():
            if row["is_correct"] and (submitted_at := _submitted_at(row)) <= moment:
                verdicts = self._verdicts(row, moment)
                if any(verdicts):
                    may[group_of(row), submitted_at].append(row)
                if all(verdicts) and row["id"] not in versions.hidden:
                    must[group_of(row)].append(row)
        for *group, is_complete, entries in connection.execute(BOARDS, [moment]).fetchall():
            group = tuple(group)
            if not self._is_read(group[0]) or not (entries or must[group]):
                continue
            self.checked[f"past boards called {'' if is_complete else 'in'}complete"] += 1
            if not is_complete:
                continue
            shown = Counter()
            for user, latency, score, submitted_at, *_ in entries:
                rows = [row for row in may[group, submitted_at] if user in versions.owners_of(row)]
                assert rows, f"{group} at {moment} has the result of {user} at {submitted_at}, which did not count"
                assert (latency, score) in versions.figures_of(rows[0]), (
                    f"{group} at {moment} has {score} for {rows[0]}"
                )
                shown[rows[0]["id"]] += 1
            assert all(shown[key] == 1 for key in shown.keys() - versions.split), f"{group} at {moment}: {shown}"
            scores = {entry[0]: entry[2] for entry in entries}
            lacking = [row["id"] for row in must[group] if self._is_lacking(row, scores)]
            assert not lacking, f"{group} at {moment} lacks {lacking}"
            assert [entry[2] for entry in entries] == sorted(scores.values(), reverse=True), f"{group} at {moment}"

    def _is_lacking(self, row, scores):
        """`scores` are those of a board, by user."""
        versions = self._world.versions
        lowest = min(score for _, score in versions.figures_of(row))
        return all(lowest > scores.get(user, -1) for user in versions.owners_of(row))

    def _verdicts(self, row, moment):
        """Whether it counted on the site then, and whether it does in hindsight. A reversal makes these differ."""
        if row["id"] in self._world.unknowable:
            return True, False
        first = self._world.first_states[row["id"]]
        was_struck = first["is_disqualified"] and datetime.fromisoformat(first["disqualified_at"]) <= moment
        changes = self._world.changes.get(row["id"], ())
        states = [first["submission_mode"] == "release" and not was_struck]
        states += [does_count for at, _, does_count in changes if at <= moment]
        later = [does_count for at, _, does_count in changes if at > moment]
        # What has been made private leaves no trace with the collector that holds its owner's token.
        has_trace = row["submission_mode"] != "private"
        return states[-1], (states[-1] and has_trace) or any(later)

    def _check_feed(self, connection):
        ranks = {row[:-1]: row[-1] for row in connection.execute(RANKS).fetchall()}
        self._ranks = dict(ranks) if self._ranks is None else self._ranks
        result = connection.execute("from feed where cursor > ?", [self._cursor])
        names = [column[0] for column in result.description]
        for event in (dict(zip(names, row, strict=True)) for row in result.fetchall()):
            self._cursor = event["cursor"]
            self.checked[f"{event['kind']} events"] += 1
            assert self._has_happened(event), event
            if event["kind"] == "rank_changed":
                board = (event["definition_id"], None) if event["definition"] else (None, event["collection"])
                key = (*board, event["gpu"], event["stack_version"], event["user_id"])
                assert self._ranks.pop(key, None) == event["previous_rank"], event
                self._ranks |= {key: event["rank"]} if event["rank"] else {}
        if not connection.execute("from core.kernels_to_reread").fetchall():
            assert self._ranks == ranks

    def _has_changed_unseen(self, row, event):
        """Whether the board dropped the version that was held, and no reply has shown the new one."""
        versions = self._world.versions
        if event["sol_score"] not in {score for _, score in versions.figures_of(row)}:
            return row["id"] in versions.split or len(versions.owners_of(row)) > 1
        return (event["user_id"], event["sol_score"]) != (row["user_id"], row["sol_score"]) or row[
            "id"
        ] in versions.split

    def _has_happened(self, event):
        world, kind, kernel_id = self._world, event["kind"], event["definition_id"]
        if event["submission_id"] == MADE_UP_ID:  # A fault did list it, and then it did go.
            return kind == "withdrawal"
        if kind in ("disqualification", "withdrawal"):
            # A board that drops a result does not say why, and the listing may call it disqualified later.
            own = [
                key
                for key, row in world.rows.items()
                if row["kernel_id"] == kernel_id
                and event["user_id"] in {row["user_id"], *world.versions.owners.get(key, ())}
                and event["submission_id"] in (None, key)
            ]
            if kind == "withdrawal" and any(self._has_changed_unseen(world.rows[key], event) for key in own):
                return True
            removals = sum(how in (kind, "disqualification") for key in own for _, how, _ in world.changes.get(key, ()))
            self._told[told := (kind, kernel_id, event["user_id"], event["submission_id"])] += 1
            return self._told[told] <= removals
        if kind in ("record", "personal_best", "rank_changed"):
            needs = NEEDED_FOR_CAUSE.get(event["cause"])
            if needs is not None and not any(world.happened[name] for name in needs):
                return False
            if not (event["is_complete"] and self._is_read(kernel_id)):
                return True
            board = world.upstream.ranking(kernel_id, event["gpu"], event["stack_version"])
            return {row["user_id"]: row["rank"] for row in board}.get(event["user_id"]) == event["rank"]
        self._told[told := (kind, kernel_id, event["stack_version"], event["username"])] += 1
        return {
            "rename": (event["user_id"], event["username"]) in world.names and self._told[told] == 1,
            "bound_moved": self._told[told] <= world.rescored[kernel_id],
            "new_definition": kernel_id not in (1, 2, 3) and self._told[told] == 1,
            "new_stack": event["stack_version"] in ("v1.2", "v1.3") and self._told[told] == 1,
        }[kind]


def _submitted_at(row):
    return datetime.fromisoformat(row["submitted_at"])
