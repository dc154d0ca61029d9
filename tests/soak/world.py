"""A synthetic leaderboard that lives through simulated time, and remembers what really happened."""

from collections import Counter, defaultdict
from copy import deepcopy
from datetime import UTC, datetime, timedelta

from pipeline.demo.synthetic import generate

TOKEN, TOKEN_HOLDER = "synthetic-token", 2
USERS = range(1, 17)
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
    "add_stack": 0.3,
    "add_gpu": 0.5,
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
        self.rescored = Counter()
        self.unread = {}  # By kernel id, or None for the collections: from when on a tick must have read what changed.
        self._unread_rows = set()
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
        self._unread_rows = {key for key in self._unread_rows if self.rows[key]["kernel_id"] in self.unread}

    def submit(self, count=3, kernel_id=None, best=2):
        """All at one instant, so that their order in a listing is a tie."""
        kernel_id, at = kernel_id or self._kernel(), self.now
        for _ in range(count):
            [outcome] = self._random.choices([{}, {"status": "FAILED"}, {"submission_mode": "private"}], [8, 1, 1])
            gpu = self._random.choice(self.upstream.kernels[kernel_id]["gpu_types"])
            speedup, user_id = self._random.uniform(0.5, best), self._random.choice(USERS)
            row = self.upstream.submit(kernel_id, user_id, at, speedup=speedup, gpu_type=gpu, **outcome)
            self._scale(row, self._scales[kernel_id])
            self.rows[row["id"]], self.first_states[row["id"]] = row, dict(row)
            self.names.add((user_id, row["username"]))
            # A board shows only the best, so a better result hides what had just become of the user's others.
            others = (self.rows[key] for key in self._unread_rows)
            self.unknowable |= {
                old["id"] for old in others if (old["kernel_id"], old["user_id"]) == (kernel_id, user_id)
            }
        self.unread.setdefault(kernel_id, at)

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
        for row in self.upstream.rows.get(kernel_id, ()):
            self._scale(row, factor)
        self.rescored[kernel_id] += 1
        self._note_quiet(kernel_id)

    def add_stack(self):
        if self.upstream.default_stack == "v1.3":
            return False
        self.upstream.default_stack = f"v1.{int(self.upstream.default_stack[-1]) + 1}"
        return self.submit(count=8)

    def add_gpu(self):
        kernel_id = self._kernel()
        self.upstream.kernels[kernel_id]["gpu_types"] = ["B200", "H100"]
        self.submit(count=8, kernel_id=kernel_id)
        self._note_quiet(None)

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
        self.changes[row["id"]].append((at or self.now, how, counts(row)))
        self._unread_rows.add(row["id"])
        self._note_quiet(row["kernel_id"])

    def _note_quiet(self, *kernel_ids):
        self.unread |= dict.fromkeys(kernel_ids, self.now + QUIET_CHANGE_TIME)

    def _scale(self, row, factor):
        row["sol_score"] = row["sol_score"] and round(row["sol_score"] * factor, 6)

    def _kernel(self):
        return self._random.choice(list(self.upstream.kernels))

    def _ranked_row(self):
        """Often the leader's."""
        stack = self._random.choice(["v1.1", self.upstream.default_stack])
        board = self.upstream.ranking(self._kernel(), "B200", stack)
        entries = self._random.choice([board[:1], board])
        return self.rows[self._random.choice(entries)["submission_id"]] if entries else None

    def _best_of(self, is_wanted):
        rows = [row for row in self.upstream.rows.get(self._kernel(), ()) if row["is_correct"] and is_wanted(row)]
        return max(rows, key=lambda row: row["sol_score"], default=None)


def real_now():
    """Unlike the product's clock, this one is never moved."""
    return datetime.now(UTC).replace(tzinfo=None)
