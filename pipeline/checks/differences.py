"""Queries for where the warehouse and a source disagree. Each row names what differs, and then says how."""

QUERIES = {
    # The first two queries list the ranks that differ from NVIDIA's. The command `pipeline status` counts
    # the boards with such ranks as disputed.
    "leaderboard ranks": """
        select concat_ws(', ', definition, gpu, stack_version, username), concat(
            'rank ', coalesce(rank::text, 'none'), ', published ', coalesce(published_rank::text, 'none'),
            printf('; score %.6f, published %.6f', sol_score, nullif(published_sol_score, sol_score))
        )
        from core.disputes inner join core.doubts using (group_id)
        order by definition, gpu, stack_version, rank, published_rank""",
    # Standings built from incomplete boards are bound to differ, so they get one row in all, not one row per user.
    "standings": """
        select distinct on (subject, detail)
            concat_ws(', ', collection, gpu, stack_version, if(is_comparable, username, null)) as subject,
            if(not is_comparable, 'not compared: our boards are incomplete', concat(
                'rank ', coalesce(printf('%d with %.6f', rank, sol_score), 'none'),
                ', published ', coalesce(printf('%d with %.6f', published_rank, published_sol_score), 'none')
            )) as detail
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
