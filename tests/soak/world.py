"""A synthetic leaderboard that lives through simulated time, and the model that the warehouse is held to."""

from copy import deepcopy
from datetime import UTC, datetime, timedelta

from pipeline.demo.synthetic import generate

TOKEN, TOKEN_HOLDER = "synthetic-token", 2
USERS = range(1, 17)
STACKS = ("v1.0", "v1.1")
# A change that moves no count may wait for its kernel's next full read: ingest's --max-age.
QUIET_CHANGE_TIME = timedelta(hours=24)
# A board whose last entrant has gone looks cut short. It may wait that long to be read, and is then held back for a
# day. Each of the two waits ends with a tick, which comes within 12 hours.
HOLD_TIME = timedelta(days=3)


class World:
    def __init__(self, random):
        self.upstream = generate(seed=random.randrange(1000), kernels=3, users=len(USERS), submissions=180)
        self.upstream.window = 50
        self.upstream.tokens[TOKEN] = TOKEN_HOLDER
        self.offset = timedelta(0)  # Of the simulated time from the real one.
        self._random = random
        self._quiet_changes = []  # When, and the user whose rows it touched.
        self._held_until = datetime.min

    @property
    def now(self):
        return real_now() + self.offset

    @property
    def looks_cut(self):
        return self.now < self._held_until

    def pass_time(self, duration):
        self.offset += duration
        self._quiet_changes = [(at, user) for at, user in self._quiet_changes if self.now - at < QUIET_CHANGE_TIME]
        events = {self.nothing: 70, self.submit: 24, self.disqualify: 2.5, self.rename: 1.5, self.withdraw: 1.5}
        self._random.choices([*events, self.flood], [*events.values(), 0.5])[0]()

    def nothing(self):
        pass

    def submit(self, count=3):
        """All at one instant, so that their order in a listing is a tie."""
        kernel_id, at = self._kernel(), self.now
        for _ in range(count):
            [outcome] = self._random.choices([{}, {"status": "FAILED"}, {"submission_mode": "private"}], [8, 1, 1])
            speedup = self._random.uniform(0.5, 2 + self.offset.days / 100)
            self.upstream.submit(kernel_id, self._random.choice(USERS), at, speedup=speedup, **outcome)

    def flood(self):
        """More than a page between two ticks."""
        self.submit(count=60)

    def disqualify(self):
        row = self._ranked_row()
        self.upstream.disqualify(row, self.now)
        self._quiet_changes.append((self.now, row["user_id"]))
        self._note_if_last_has_gone(row)

    def withdraw(self):
        row = self._ranked_row()
        self.upstream.rows[row["kernel_id"]].remove(row)
        self._note_if_last_has_gone(row)

    def rename(self):
        user_id = self._random.choice(USERS)
        self.upstream.rename(user_id, f"synthetic-{user_id:02}-{self._random.randrange(10**6)}")
        self._quiet_changes.append((self.now, user_id))

    def remake_kernel(self):
        """Under its name, with a new id and new rows."""
        old, new = self._kernel(), max(self.upstream.kernels) + 1
        self.upstream.kernels[new] = deepcopy(self.upstream.kernels.pop(old)) | {"id": new}
        del self.upstream.rows[old]
        for user_id in USERS:
            self.upstream.submit(new, user_id, self.now, speedup=self._random.uniform(0.5, 2))

    def note_full_read(self):
        self._quiet_changes.clear()

    def wrong_rows(self, cli):
        """The rows in which the warehouse's boards and upstream's differ, but for changes that may still be unread."""
        theirs = [
            (kernel_id, stack, row["user_id"], row["username"], row["sol_score"], row["submitted_at"], row["rank"])
            for kernel_id in self.upstream.kernels
            for stack in STACKS
            for row in self.upstream.ranking(kernel_id, "B200", stack)
        ]
        ours = cli.query(
            """select definition_id, stack_version, user_id, username, published_sol_score, submitted_at, rank
            from leaderboard left join definitions using (definition)
            where definition_id is null or list_contains(?, definition_id)""",
            list(self.upstream.kernels),
        )
        theirs, ours = _with_shared_ranks(theirs), _with_shared_ranks(ours)
        if unread := {user for _, user in self._quiet_changes}:
            theirs, ours = ([row[:-1] for row in rows if row[2] not in unread] for rows in (theirs, ours))
        return sorted(set(theirs) ^ set(ours), key=repr)

    def _note_if_last_has_gone(self, row):
        board = self.upstream.ranking(row["kernel_id"], "B200", "v1.1")
        if all(entry["user_id"] != row["user_id"] and entry["sol_score"] >= row["sol_score"] for entry in board):
            self._held_until = self.now + HOLD_TIME

    def _kernel(self):
        return self._random.choice(list(self.upstream.kernels))

    def _ranked_row(self):
        kernel_id = self._kernel()
        entry = self._random.choice(self.upstream.ranking(kernel_id, "B200", "v1.1"))
        return next(row for row in self.upstream.rows[kernel_id] if row["id"] == entry["submission_id"])


def _with_shared_ranks(rows):
    """No rule orders results that have the same score and the same time, so they all get the first of their ranks."""
    first = {}
    return [
        (kernel_id, stack, user_id, username, score, first.setdefault((kernel_id, stack, score, at), rank))
        for kernel_id, stack, user_id, username, score, at, rank in sorted(rows, key=lambda row: row[-1])
    ]


def real_now():
    """Unlike the product's clock, this one is never moved."""
    return datetime.now(UTC).replace(tzinfo=None)
