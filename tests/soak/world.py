"""A synthetic leaderboard that lives through simulated time, and remembers what really happened."""

from collections import Counter, defaultdict
from copy import deepcopy
from datetime import UTC, datetime, timedelta

from pipeline.demo.synthetic import generate
from tests.soak.versions import Versions, group_of

TOKEN, TOKEN_HOLDER = "synthetic-token", 2
USERS = range(1, 17)
# An account is only ever merged with the one whose id is this much higher or lower.
MERGE_DISTANCE = 8
# A change that moves no count may wait for its kernel's next full read: ingest's --max-age.
QUIET_CHANGE_TIME = timedelta(hours=24)
EVENTS = {
    "submit": 20,
    "flood": 2,
    "disqualify": 4,
    "reinstate": 3,
    "make_private": 2,
    "make_public": 2,
    "withdraw": 2,
    "rename": 1,
    "delete_user": 0.5,
    "rescore": 2,
    "move_bounds": 0.5,
    "change_cases": 1,
    "evaluate_again": 2,
    "evaluate_board_again": 1,
    "merge_accounts": 1,
    "add_stack": 0.3,
    "add_gpu": 0.7,
    "drop_gpu": 0.7,
    "switch_boards": 1,
    "add_kernel": 0.7,
    "remove_kernel": 0.7,
    "move_kernel": 1,
    "add_collection": 0.7,
    "remove_collection": 0.7,
}


def counts(row):
    return row["submission_mode"] == "release" and row["is_correct"] is True and not row["is_disqualified"]


class World:
    def __init__(self, random, limit):
        """`limit` is how the listing is cut to 50 rows: `window` or `cap`."""
        self.upstream = generate(seed=random.randrange(1000), kernels=3, users=len(USERS), submissions=180)
        setattr(self.upstream, limit, 50)
        self.upstream.tokens[TOKEN] = TOKEN_HOLDER
        self.offset = timedelta(0)  # Of the simulated time from the real one.
        self.happened = Counter()
        self.rows = {row["id"]: row for row in self.upstream.all_rows()}  # Deleted ones too.
        self.first_states = deepcopy(self.rows)
        self.changes = defaultdict(list)  # By submission id: when it stopped or began to count, and how.
        self.unknowable = set()  # The submissions of whose past no reply could tell.
        self.names = {(user_id, name) for user_id, name in self.upstream.usernames.items()}
        self.versions = Versions(self.upstream)
        self.rescored = Counter()  # By kernel id: how often its definition has changed.
        self._stacks_off = set()  # Their boards answer 404.
        self._gpus_off = set()  # The same for the H100 boards of these kernel ids, which no longer list that GPU.
        self._newest_stack_read = self.upstream.default_stack
        self.unread = {}  # By kernel id, or None for the collections: from when on a tick must have read what changed.
        self._unread_rows = set()  # Those that have changed since they could last be read.
        self._new_rows = set()  # Those that may not have been read at all.
        self._scales = defaultdict(lambda: 1.0)
        self._removed_kernels = []
        self._random = random

    @property
    def now(self):
        return real_now() + self.offset

    def pass_time(self, duration, events):
        self.offset += duration
        for name in self._random.choices(list(EVENTS), list(EVENTS.values()), k=events):
            self.happen(name)

    def happen(self, name):
        if getattr(self, name)() is not False:
            self.happened[name] += 1

    def note_tick(self, fully_read):
        """After a tick that the monitor found no fault with."""
        self.unread = {key: due for key, due in self.unread.items() if self.now < due and key not in fully_read}
        groups = {key: group_of(self.rows[key]) for key in self._unread_rows}
        self._unread_rows = {key for key, group in groups.items() if group[0] in self.unread or self.is_off(*group)}
        self._new_rows = {key for key in self._new_rows if self.rows[key]["kernel_id"] in self.unread}
        self._newest_stack_read = self.upstream.default_stack

    def note_stale_boards(self, last_id):
        """After a tick whose boards showed neither the latest changes nor the rows after `last_id`."""
        self.unknowable |= self._unread_rows
        self.versions.hidden |= {key for key in self.rows if key > last_id}

    def is_off(self, kernel_id, gpu, stack):
        """Whether a board answers 404. A collection's board has no kernel id."""
        return stack in self._stacks_off or (gpu == "H100" and kernel_id in self._gpus_off)

    def submit(self, count=3, kernel_id=None, best=2):
        """At one instant, so that their order in a listing is a tie.

        One account's rows are a microsecond apart, even after a merge, since the time is what identifies a result.
        """
        kernel_id, now, earlier = kernel_id or self._kernel(), self.now, Counter()
        for _ in range(count):
            [outcome] = self._random.choices([{}, {"status": "FAILED"}, {"submission_mode": "private"}], [8, 1, 1])
            gpu = self._random.choice(self.upstream.kernels[kernel_id]["gpu_types"])
            speedup, user_id = self._random.uniform(0.5, best), self._random.choice(USERS)
            at = now - timedelta(microseconds=earlier[user_id % MERGE_DISTANCE])
            earlier[user_id % MERGE_DISTANCE] += 1
            row = self.upstream.submit(kernel_id, user_id, at, speedup=speedup, gpu_type=gpu, **outcome)
            self._scale(row, self._scales[kernel_id])
            self.rows[row["id"]], self.first_states[row["id"]] = row, dict(row)
            self.names.add((user_id, row["username"]))
            self._new_rows.add(row["id"])
            # A board shows only the best, so a better result hides what had just become of the user's others.
            others = (self.rows[key] for key in self._unread_rows)
            self.unknowable |= {
                old["id"] for old in others if old["kernel_id"] == kernel_id and user_id in self.versions.owners_of(old)
            }
        self.unread.setdefault(kernel_id, now)

    def flood(self):
        """More than a page between two ticks, which pushes every older row out of the listing."""
        self.submit(count=65, best=1.2)

    def disqualify(self):
        if not (row := self._ranked_row()):
            return False
        self.upstream.disqualify(row, at := self.now)
        return self._note_change(row, "disqualification", at)

    def reinstate(self):
        if not (row := self._best_of(lambda row: row["is_disqualified"])):
            return False
        row |= dict.fromkeys(["disqualification_reason", "disqualification_source", "disqualified_at"])
        row["is_disqualified"] = False
        return self._note_change(row, "return")

    def make_private(self):
        if not (row := self._ranked_row()):
            return False
        row["submission_mode"] = "private"
        return self._note_change(row, "withdrawal")

    def make_public(self):
        if not (row := self._best_of(lambda row: row["submission_mode"] == "private")):
            return False
        row["submission_mode"] = "release"
        return self._note_change(row, "return")

    def withdraw(self):
        return self._delete(row) if (row := self._ranked_row()) else False

    def delete_user(self):
        user_id = self._random.choice(USERS)
        for row in [row for row in self.upstream.all_rows() if row["user_id"] == user_id]:
            self._delete(row)

    def rename(self):
        user_id = self._random.choice(USERS)
        self.upstream.rename(user_id, f"synthetic-{user_id:02}-{self._random.randrange(10**6)}")
        self.names.add((user_id, self.upstream.username(user_id)))
        self._note_quiet(*self.upstream.kernels)

    def rescore(self):
        kernel_id = self._kernel()
        factor = self._random.choice([factor for factor in (0.9, 1.1) if 0.7 < self._scales[kernel_id] * factor < 1.15])
        self._scales[kernel_id] *= factor
        for case in self.upstream.kernels[kernel_id]["workloads"]:
            case["sol_ms"] *= factor
        self.versions.note_new_scale(self._measured(kernel_id))
        for row in self._measured(kernel_id):
            self._scale(row, factor)
        self._note_redefined(kernel_id)

    def move_bounds(self):
        """Without a rescore."""
        kernel_id = self._kernel()
        self.upstream.kernels[kernel_id]["workloads"][0]["sol_ms"] *= 0.99
        self._note_redefined(kernel_id)

    def change_cases(self):
        """A case is added or removed, and every result is evaluated again."""
        kernel_id = self._kernel()
        cases = self.upstream.kernels[kernel_id]["workloads"]
        if len(cases) > 3 and self._random.random() < 0.5:
            cases.pop(0)
        else:
            cases.append(deepcopy(cases[-1]))
        rows = self._measured(kernel_id)
        self.versions.note_new_scale(rows)
        for row in rows:
            row |= {"fast_1_total": len(cases), "fast_1_count": min(row["fast_1_count"], len(cases))}
        self._evaluate(rows, rows)
        self._note_redefined(kernel_id)

    def evaluate_again(self):
        if not (row := self._ranked_row()):
            return False
        self.versions.note_new_figures([row])
        rivals = [other for other in self._measured(row["kernel_id"]) if other["user_id"] == row["user_id"]]
        return self._evaluate([row], rivals)

    def evaluate_board_again(self):
        if not (entry := self._ranked_row()):
            return False
        rows = [row for row in self._measured(entry["kernel_id"]) if group_of(row) == group_of(entry)]
        self.versions.note_new_figures(rows)
        return self._evaluate(rows, rows)

    def merge_accounts(self):
        old = self._random.choice(USERS)
        new = old + MERGE_DISTANCE if old + MERGE_DISTANCE in USERS else old - MERGE_DISTANCE
        rows = [row for row in self.upstream.all_rows() if row["user_id"] == old]
        self.versions.note_new_owner(rows, new)
        for row in rows:
            row |= {"user_id": new, "username": self.upstream.username(new)}
        self.names.add((new, self.upstream.username(new)))
        # The other account's results now compete with these, and may hide what becomes of them.
        self.unknowable |= {key for key in self._unread_rows if self.rows[key]["user_id"] == new}
        self._note_quiet(*self.upstream.kernels)

    def add_stack(self):
        if self.upstream.default_stack == "v1.3":
            return False
        self.upstream.default_stack = f"v1.{int(self.upstream.default_stack[-1]) + 1}"
        return self.submit(count=8)

    def add_gpu(self):
        kernel_id = self._kernel()
        self.upstream.kernels[kernel_id]["gpu_types"] = ["B200", "H100"]
        self._gpus_off.discard(kernel_id)
        self.submit(count=8, kernel_id=kernel_id)
        self._note_quiet(kernel_id, None)

    def drop_gpu(self):
        """Its boards are still served, or are switched off."""
        kernels = self.upstream.kernels.items()
        if not (ids := [key for key, kernel in kernels if "H100" in kernel["gpu_types"] and key not in self.unread]):
            return False
        kernel_id = self._random.choice(ids)
        self.upstream.kernels[kernel_id]["gpu_types"] = ["B200"]
        if self._random.random() < 0.3:
            self._gpus_off.add(kernel_id)
        return self._note_quiet(kernel_id, None)

    def switch_boards(self):
        """Those of an older stack are switched off, or on again."""
        self._stacks_off ^= {f"v1.{self._random.randrange(int(self._newest_stack_read[-1]))}"}
        self._note_quiet(*self.upstream.kernels, None)

    def add_kernel(self):
        """A new one, or one that comes back."""
        if len(self.upstream.kernels) > 3:
            return False
        if self._removed_kernels and self._random.random() < 0.5:
            kernel, rows = self._removed_kernels.pop()
            self.upstream.kernels[kernel["id"]] = kernel
            self.upstream.rows[kernel["id"]] = rows
            for row in rows:
                row["username"] = self.upstream.username(row["user_id"])
            return self._note_quiet(kernel["id"])
        return self._copy_kernel(self._kernel(), is_renamed=True)

    def remove_kernel(self, kernel_id=None):
        if len(self.upstream.kernels) < 3:
            return False
        kernel_id = kernel_id or self._kernel()
        self._removed_kernels.append((self.upstream.kernels.pop(kernel_id), self.upstream.rows.pop(kernel_id, [])))
        return self._note_quiet(None)

    def remake_kernel(self):
        """Under its name, with a new id and new rows."""
        old = self._kernel()
        self._copy_kernel(old, is_renamed=False)
        del self.upstream.kernels[old], self.upstream.rows[old]

    def move_kernel(self):
        """Into one collection, or into two."""
        tags = list(self.upstream.collections.values())
        self.upstream.kernels[self._kernel()]["tags"] = self._random.sample(
            tags, self._random.randint(1, min(2, len(tags)))
        )
        self._note_quiet(None)

    def add_collection(self):
        """Of kernels that are in others too."""
        collection_id = 5 + self.happened["add_collection"]
        self.upstream.collections[collection_id] = tag = f"Contest{collection_id}"
        for kernel in self._random.sample(list(self.upstream.kernels.values()), 2):
            kernel["tags"] = [*kernel["tags"], tag]
        self._note_quiet(None)

    def remove_collection(self):
        """With one of its kernels, or without."""
        if len(self.upstream.collections) < 3:
            return False
        collection_id = self._random.choice(list(self.upstream.collections))
        if (members := self.upstream.members(collection_id)) and self._random.random() < 0.5:
            self.remove_kernel(members[0])
        del self.upstream.collections[collection_id]
        return self._note_quiet(None)

    def _copy_kernel(self, original, is_renamed):
        kernel_id = 1 + max(row["kernel_id"] for row in self.rows.values())
        kernel = deepcopy(self.upstream.kernels[original]) | {"id": kernel_id}
        kernel["name"] = f"{kernel_id:03}_synthetic_newcomer" if is_renamed else kernel["name"]
        self.upstream.kernels[kernel_id] = kernel
        self.submit(count=12, kernel_id=kernel_id)
        self._note_quiet(None)

    def _delete(self, row):
        self.upstream.rows[row["kernel_id"]].remove(row)
        row["submission_mode"] = "deleted"
        self._note_change(row, "withdrawal")

    def _note_change(self, row, how, at=None):
        if row["id"] in self._unread_rows:  # It changed twice between two reads.
            self.unknowable.add(row["id"])
        if how == "return" or (how == "withdrawal" and row["id"] in self._new_rows):
            self.versions.hidden.add(row["id"])  # No reply may ever show it.
        self.changes[row["id"]].append((at or self.now, how, counts(row)))
        self._unread_rows.add(row["id"])
        self._note_quiet(row["kernel_id"])

    def _evaluate(self, rows, rivals):
        """New timings, which may change the order among `rivals`."""
        self.versions.note_new_timings(rows, rivals)
        for row in rows:
            is_slower = row["sol_score"] > 0.8 or self._random.random() < 0.5
            factor = self._random.uniform(1.01, 1.1) ** (1 if is_slower else -1)
            row["latency_ms"] = round(row["latency_ms"] * factor, 6)
            self._scale(row, 1 / factor)
        self.unknowable |= self._unread_rows & {row["id"] for row in rivals}
        self._note_quiet(*{row["kernel_id"] for row in rows})

    def _measured(self, kernel_id):
        return [row for row in self.upstream.rows.get(kernel_id, ()) if row["sol_score"] is not None]

    def _note_redefined(self, kernel_id):
        self.rescored[kernel_id] += 1
        self._note_quiet(kernel_id)

    def _note_quiet(self, *kernel_ids):
        self.unread |= dict.fromkeys(kernel_ids, self.now + QUIET_CHANGE_TIME)

    def _scale(self, row, factor):
        row["sol_score"] = row["sol_score"] and round(row["sol_score"] * factor, 6)

    def _kernel(self):
        return self._random.choice(list(self.upstream.kernels))

    def _ranked_row(self):
        """Often the leader's."""
        groups = sorted({group_of(row) for row in self._measured(self._kernel()) if counts(row)})
        board = self.upstream.ranking(*self._random.choice(groups)) if groups else []
        entries = self._random.choice([board[:1], board])
        return self.rows[self._random.choice(entries)["submission_id"]] if entries else None

    def _best_of(self, is_wanted):
        rows = [row for row in self.upstream.rows.get(self._kernel(), ()) if row["is_correct"] and is_wanted(row)]
        return max(rows, key=lambda row: row["sol_score"], default=None)


def real_now():
    """Unlike the product's clock, this one is never moved."""
    return datetime.now(UTC).replace(tzinfo=None)
