"""Where the warehouse and a source disagree. Each query gives a subject and a detail."""

from duckdb import DuckDBPyConnection

_BOTH_PLACES = """concat(
    'rank ', coalesce(printf('%d with %.6f', rank, sol_score), 'none'),
    ', published ', coalesce(printf('%d with %.6f', published_rank, published_sol_score), 'none')
)"""

QUERIES = {
    # The first two list the rows of the audit, whose boards `status` counts as disputed.
    "leaderboard ranks": f"""
        select concat_ws(', ', definition, gpu, stack_version, username), {_BOTH_PLACES}
        from core.disputes inner join core.doubts using (group_id)
        order by definition, gpu, stack_version, rank, published_rank""",
    # Incomplete standings are bound to differ, which is said once.
    "standings": f"""
        select distinct on (subject, detail)
            concat_ws(', ', collection, gpu, stack_version, if(is_comparable, username, null)) as subject,
            if(is_comparable, {_BOTH_PLACES}, 'not compared: our boards are incomplete') as detail
        from core.collection_disputes
        inner join (
            select *, is_complete(without_disputes(doubts), null, null) as is_comparable from core.collection_doubts
        ) using (collection, gpu, stack_version)
        order by is_comparable, collection, gpu, stack_version, rank, published_rank""",
    "scores": """
        select
            coalesce('submission ' || submission_id, concat_ws(', ', definition, gpu, stack_version, username)),
            detail
        from anomalies
        where kind = 'score_mismatch'
        order by submission_id, definition, gpu, stack_version, username""",
    "left out": """
        select
            'submission ' || submission_id,
            concat('it is eligible, but the board of ', definition, ' shows nothing as good for ', username)
        from left_out
        order by submission_id""",
    "disagreements": """
        select
            'submission ' || submission_id,
            concat(field, ' is ', coalesce(value, 'null'), ', but ', format, ' says ', coalesce(other_value, 'null'))
        from disagreements
        order by submission_id, format, field""",
}


def listed_by(query: str, connection: DuckDBPyConnection) -> list[tuple[str, str]]:
    return connection.execute(query).fetchall()
