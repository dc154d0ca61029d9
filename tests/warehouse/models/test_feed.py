"""The view `feed`, and the rule for sharing its events."""

from pathlib import Path

import pytest

from tests.warehouse.models.harness import rows
from warehouse.feed import kinds


def test_each_kind_has_a_query_and_a_sentence_of_its_own_and_an_unknown_one_says_so(check):
    queries = Path(kinds.__file__).with_name("sql") / "kinds"
    assert {path.stem for path in queries.iterdir()} == kinds.KINDS.keys()
    events = [{"batch_id": 0, "kind": kind, "rank": 1} for kind in [*kinds.KINDS, "future"]]
    given = {"facts.feed_batches": "batch_id\n0", "facts.feed_events": events}
    select = """select count(distinct detail) as sentences, list(kind) filter (detail like '%does not know%') as unknown
        from subject"""
    check("feed", given, [{"sentences": len(events), "unknown": ["future"]}], select=select)
    assert kinds.kind_named("future").noun == "other event"


@pytest.mark.parametrize(
    ("public", "withheld"),
    [
        ("true, true, true", set()),
        ("false, true, true", {"disqualification", "withdrawal"}),
        ("true, false, true", {"disqualification", "withdrawal", "personal_best"}),
        ("true, true, false", {"rename"}),
    ],
)
def test_a_kind_is_shared_if_what_it_rests_on_is_public_and_an_unknown_kind_never(call, public, withheld):
    assert {kind for kind in [*kinds.KINDS, "future"] if not call(f"is_shareable('{kind}', {public})")} == {
        "future",
        *withheld,
    }


def test_of_what_has_become_private_only_ranks_remain(check):
    events = """
        cursor  kind              user_id  submission_id  sol_score
        1       rank_changed      1        10             0.9
        2       disqualification  1        10             0.9
        3       rank_changed      1        -              0.9
        4       rank_changed      1        11             0.8
        5       personal_best     1        -              0.7  # What a board showed before a rescore."""
    given = {
        "facts.feed_batches": "batch_id\n0",
        "facts.feed_events": rows(events, batch_id=0),
        "core.shown_results": "submission_id user_id sol_score \n 10 1 0.7",
        "core.scored_submissions": "submission_id user_id sol_score is_private\n10 1 0.9 true\n11 1 0.8 false",
    }
    check("feed", given, "cursor submission_id sol_score\n1 - -\n3 - -\n4 11 0.8")


def test_a_name_that_was_read_only_in_private_is_in_no_event(check):
    events = """
        cursor kind         user_id username previous_username caused_by_user_id caused_by_username
        1      rename       1       ann      first             -                 -
        2      rename       1       secret   ann               -                 -
        3      rank_changed 1       secret   -                 1                 secret
        4      rank_changed 2       bob      -                 1                 secret
        5      rename       1       ann      secret            -                 -"""
    given = {
        "facts.feed_batches": "batch_id\n0",
        "facts.feed_events": rows(events, batch_id=0),
        "core.name_periods": rows(
            "version username is_private \n 1 first false \n 2 ann false \n 3 secret true \n 4 ann false", user_id=1
        ),
    }
    check("feed", given, "cursor username caused_by_username \n 1 ann - \n 3 ann ann \n 4 bob ann")
    check("feed", given, [], select="from subject where detail like '%secret%'")
