"""Where the warehouse and a source disagree. Each query gives a subject and a detail."""

from duckdb import DuckDBPyConnection

QUERIES = {
    # Without a board there is nothing to differ from.
    "leaderboard ranks": """
        select
            concat_ws(', ', definition, gpu, stack_version, username),
            concat('rank ', rank, ', published ', coalesce(published_rank::text, 'none'))
        from leaderboard
        qualify rank is distinct from published_rank
            and count(published_rank) over (partition by definition, gpu, stack_version) > 0
        order by definition, gpu, stack_version, rank""",
    # A published score is rounded to six decimals. Incomplete standings are bound to differ, which is said once.
    "standings": """
        with compared as (
            select standings.* replace (is_complete(without_disputes(doubts), null, null) as is_complete)
            from standings inner join core.collection_doubts using (collection, gpu, stack_version)
            qualify count(published_rank) over (partition by collection, gpu, stack_version) > 0
        )

        (
            select distinct concat_ws(', ', collection, gpu, stack_version), 'not compared: our boards are incomplete'
            from compared
            where not is_complete
            order by all
        ) union all (
            select
                concat_ws(', ', collection, gpu, stack_version, username),
                concat(
                    'rank ', coalesce(printf('%d with %.6f', rank, sol_score), 'none'),
                    ', published ', coalesce(printf('%d with %.6f', published_rank, published_sol_score), 'none')
                )
            from compared
            where is_complete and (rank is distinct from published_rank or abs(sol_score - published_sol_score) > 1e-6)
            order by collection, gpu, stack_version, rank, published_rank
        )""",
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
