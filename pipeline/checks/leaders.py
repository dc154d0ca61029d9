"""Check that our views agree on who leads. They all derive from the same table, so a difference is our bug."""

from collections.abc import Iterator

from duckdb import DuckDBPyConnection

_ON_A_BOARD = "select concat_ws(', ', definition, gpu, stack_version) as place, username from {}"
_IN_STANDINGS = "select concat_ws(', ', collection, gpu, stack_version) as place, username from {}"
_LAST_DAY = "day = (select max(day) from core.days)"

# Maps a query for the current leaders to the history views that must name the same leaders.
_LEADERS = {
    _ON_A_BOARD.format("leaderboard where rank = 1"): {
        "records": _ON_A_BOARD.format("records where held_until is null"),
        "daily_progress": _ON_A_BOARD.format(f"daily_progress where {_LAST_DAY}"),
        "leaderboard_as_of": _ON_A_BOARD.format("leaderboard_as_of('9999-12-31') where rank = 1"),
        "rank_events": _ON_A_BOARD.format(
            """rank_events where 1 in (rank, previous_rank) and cause <> 'rescore'
            qualify rank = 1 and happened_at = max(happened_at) over (partition by definition, gpu, stack_version)"""
        ),
    },
    _IN_STANDINGS.format("standings where rank = 1"): {
        "standings_history": _IN_STANDINGS.format(f"standings_history where rank = 1 and {_LAST_DAY}"),
    },
}


def check_leaders(connection: DuckDBPyConnection) -> Iterator[tuple[str, str]]:
    for today, others in _LEADERS.items():
        for view, query in others.items():
            differing = f"""select place, today.username, other.username
                from ({today}) as today full join ({query}) as other using (place)
                where today.username is distinct from other.username order by all"""
            for place, leader, other in connection.execute(differing).fetchall():
                yield place, f"{leader or 'nobody'} leads, but {view} names {other or 'nobody'}"
