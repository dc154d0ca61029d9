import json

from tests.warehouse.models.harness import doubted, rows

STACK = {"gpu": "B200", "stack_version": "v1"}
GROUP = {"definition": "a", **STACK}


def test_anomalies_are_of_eligible_results_and_of_complete_ranks(check):
    results = """
        submission_id is_current is_below_bound fast_1_count
        1             true       true           1
        2             true       false          0
        -             true       false          0
        4             false      false          0
        5             false      true           0"""
    given = {
        "core.results": rows(results, **GROUP, sol_score=0.7, latency_ms=1, recomputed_sol_score=0.6, fast_1_total=2),
        "left_out": "submission_id \n 4",
        "core.bounds": "definition gpu sol_geomean_ms \n a B200 2",
        "core.bounds_versions": "definition bounds_id baselines_ms sols_ms baseline_geomean_ms \n a 1 [4,4] [2,2] 4",
        "leaderboard": rows(
            "submission_id definition rank published_rank \n 6 a 1 2 \n 7 a 2 2 \n 8 a 3 - \n 9 b 1 2", **STACK
        ),
        "core.doubts": doubted("- -", reason="disputed", **GROUP) + doubted("- -", definition="b", **STACK),
        "standings": rows("collection rank published_rank \n l1 4 3 \n l2 1 5", **STACK),
        "core.collection_doubts": doubted(collection="l1", **STACK) + doubted("- -", collection="l2", **STACK),
    }
    expect = """
        kind           submission_id published expected
        below_bound    1             1         2
        score_mismatch 2             0.7       0.6
        score_mismatch -             0.7       0.6
        score_mismatch 4             0.7       0.6
        rank_mismatch  6             2         1
        rank_mismatch  -             3         4"""
    check("anomalies", given, expect)


def test_coverage_counts_groups_with_only_submissions_or_only_a_board(check):
    given = {
        "core.scored_submissions": rows("definition \n a \n a \n b \n -", gpu="B200", stack_version="v1"),
        "core.results": rows("definition \n a \n c", gpu="B200", stack_version="v1"),
        "core.current_ranks": rows("definition submission_id \n a 1 \n a - \n c -", gpu="B200", stack_version="v1"),
    }
    expect = """
        definition submission_count entrant_count board_only_count board_only_share
        a          2                2             1                0.5
        b          1                0             0                -
        c          0                1             1                1"""
    check("coverage", given, expect)


def test_cutoffs_give_the_score_of_each_place_and_the_records_age(check):
    board = [{"definition": "a", "rank": n, "published_sol_score": 1 - n / 20, "submitted_at": n} for n in range(1, 12)]
    board += rows("definition rank published_sol_score submitted_at \n b 1 0.5 30")
    expect = """
        definition entrants first_sol_score fifth_sol_score tenth_sol_score median_sol_score record_age_days
        a          11       0.95            0.75            0.5             0.7              20
        b          1        0.5             -               -               0.5              0"""
    check("cutoffs", {"leaderboard": board, "facts.reads": "read_at \n 3 \n 21"}, expect)


REPORTS = {
    "core.reads": "read_id adapter origin read_at \n 1 api live 1 \n 2 page dated 2 \n 3 page dated 3",
    "facts.submission_observations": rows("read_id content_id \n 1 1 \n 2 2 \n 3 2", submission_id=7),
}


def test_disagreements_list_each_field_in_which_a_republisher_differs(check):
    given = REPORTS | {
        "submissions": "submission_id definition gpu latency_ms worker \n 7 a B200 1.5 w1",
        "facts.submissions": """
            content_id kernel_name gpu  latency_ms stated_run_digest
            1          a           H100 9          -
            2          b           B200 2.5        run""",
    }
    expect = "format field value other_value \n page definition a b \n page latency_ms 1.5 2.5 \n page worker w1 -"
    check("disagreements", given, expect)


def test_provenance_has_one_row_per_format_with_what_it_stated(check):
    given = REPORTS | {"core.checked_claims": "read_id content_id rank run_id \n 2 2 1 x \n 3 2 5 z \n 3 2 4 y"}
    check("provenance", given, "format first_read_at read_at stated_rank stated_run_id \n api 1 1 - - \n page 2 3 4 y")


def test_drift_names_the_read_that_first_had_the_field(check):
    given = {"facts.drift": "read_id field \n 2 colour", "facts.reads": "read_id location \n 1 a.json \n 2 b.json"}
    check("drift", given, "field location \n colour b.json")


def test_a_job_is_shown_as_it_ended(check):
    jobs = "job_id finished_at outcome \n a - interrupted \n a 2 ok \n b - interrupted"
    check("ingest_runs", {"facts.jobs": jobs}, "job_id outcome \n a ok \n b interrupted")


def test_only_submissions_that_a_board_dropped_are_left_out(check):
    results = "submission_id left_out_since \n 1 5 \n 2 - \n - 5"
    check("left_out", {"core.results": results}, "submission_id left_out_since \n 1 5")


def test_a_manifests_body_gains_metadata_with_current_names(check):
    given = {
        "facts.manifests": rows(
            """
            digest kind                   submission_id metadata
            1      OperationSpec          -             '{"name":"first"}'
            2      BenchmarkProtocol      -             '{"name":"own"}'
            3      ImplementationRevision 7             -
            4      BenchmarkRun           7             -
            5      BenchmarkRun           8             -
            6      BenchmarkRun           9             -""",
            canonical='{"spec":1}',
        ),
        "core.manifest_metadata": """digest metadata \n 1 '{"name":"current"}'""",
        "core.scored_submissions": rows("submission_id worker \n 7 w1 \n 8 -", username="ann", **GROUP),
    }
    metadata = [
        {"name": "current"},
        {"name": "own"},
        {"name": "sol-submission-7", "title": "ann · a", "authors": [{"name": "ann"}]},
        {"name": "sol-submission-7", "title": "ann · a · B200", "labels": {"worker": "w1"}},
        {"name": "sol-submission-8", "title": "ann · a · B200"},
        {"name": "sol-submission-9"},
    ]
    bodies = [json.dumps({"spec": 1, "metadata": one}, separators=(",", ":"), ensure_ascii=False) for one in metadata]
    check("manifests", given, [{"digest": digest, "body": body} for digest, body in enumerate(bodies, 1)])


def test_a_placing_has_a_rank_only_if_it_is_its_users_entry(check):
    given = {
        "submissions": rows("submission_id user_id published_sol_score \n 1 1 0.7 \n 2 1 0.5 \n 3 3 -", **GROUP),
        "leaderboard": rows("rank submission_id user_id published_sol_score \n 1 - 2 0.9 \n 2 1 1 0.7", **GROUP),
    }
    expect = """
        submission_id user_id rank user_rank entrants first_submission_id gap_to_first
        -             2       1    1         2        -                   0
        1             1       2    2         2        -                   0.2
        2             1       -    2         2        -                   0.4
        3             3       -    -         2        -                   -"""
    check("placings", given | {"core.doubts": doubted(**GROUP)}, rows(expect, is_complete=True))
    # Whoever leads the results on record may be far from first place.
    expect = "user_id gap_to_first \n 2 - \n 1 0.2 \n 1 0.4 \n 3 -"
    check("placings", given, rows(expect, is_complete=False))


def test_the_two_stacks_stand_side_by_side(check):
    board = "user_id stack_version rank latency_ms \n 1 v1.0 1 5 \n 1 v1.1 2 6 \n 2 v1.1 1 7 \n 3 unknown 1 8"
    expect = "user_id v1_0_rank v1_1_rank v1_0_latency_ms v1_1_latency_ms \n 1 1 2 5 6 \n 2 - 1 - 7"
    check("stack_comparison", {"leaderboard": board}, expect)


RUNS = "content_id workload_digest run_digest \n 1 former outdated \n 1 suite ours"


def test_each_version_has_its_own_figures_and_digest_under_the_current_suite(check):
    given = {
        "core.submission_versions": "submission_id version content_id \n 7 1 2 \n 7 2 1",
        "core.scored_submissions": "submission_id username run_workload_digest \n 7 ann suite",
        "facts.submissions": "content_id is_private latency_ms stated_run_digest \n 1 false 1 - \n 2 true 2 theirs",
        "facts.runs": RUNS,
    }
    expect = "version username is_private latency_ms run_digest \n 1 ann true 2 theirs \n 2 ann false 1 ours"
    check("submission_history", given, expect)


def test_a_submission_has_our_digests_or_else_the_stated_ones(check):
    given = {
        "core.scored_submissions": """
            submission_id content_id run_workload_digest is_private    ineligible_reason
            1             1          suite               false      -
            2             2          suite               false      -
            3             3          suite               true       private""",
        "facts.runs": RUNS,
        "core.republished_runs": "content_id run_digest \n 1 theirs \n 2 theirs",
    }
    expect = (
        "submission_id run_digest is_eligible is_private \n 1 ours true false \n 2 theirs true false \n 3 - false true"
    )
    check("submissions", given, expect)


def test_a_new_record_is_news(check):
    records = """
        cause      user_id username previous_user_id previous_username previous_sol_score
        new_result 1       ann      -                -                 -
        new_result 1       ann      1                ann               0.5
        new_result 2       bob      1                ann               0.5
        withdrawal 2       bob      2                bob               0.9"""
    expect = """
        kind   other_user_id detail
        record -             'ann set the first record, 0.7000.'
        record 1             'ann raised their record to 0.7000.'
        record 1             'bob took the record from ann with 0.7000.'
        record 2             'bob holds the record with 0.7000 after a withdrawal.'"""
    check("changes", {"records": rows(records, published_sol_score=0.7, is_complete=True)}, expect)
    uncertain = rows(records, published_sol_score=0.7, is_complete=False)
    check("changes", {"records": uncertain}, rows(expect, is_complete=False)[1:])


def test_passing_a_user_is_news_but_moving_up_after_a_removal_is_not(check):
    events = """
        happened_at cause      user_id previous_rank rank
        1           new_result 1       -             9
        1           new_result 2       9             10
        1           new_result 3       10            -
        2           withdrawal 1       9             -
        2           withdrawal 2       10            9"""
    expect = "kind user_id other_user_id rank \n overtake 1 2 9 \n overtake 1 3 9"
    check("changes", {"rank_events": rows(events, **GROUP)}, expect)


def test_a_rename_is_news_only_between_public_names_of_a_user_with_something_public(check):
    names = """
        user_id version username is_private valid_from valid_to
        1       1       old      false      1          2
        1       2       new      false      2          3
        1       3       secret   true       3          4
        1       4       new      false      4          5
        1       5       secret   true       5          -  # Every row of the view has the current name as `username`.
        2       1       a        false      1          2
        2       2       b        false      2          -"""
    given = {"core.name_periods": names, "submissions": "user_id is_private \n 1 false \n 2 true"}
    check("changes", given, "kind happened_at username detail \n rename 2 secret 'old is now called new.'")


def test_moved_bounds_are_one_piece_of_news_per_definition(check):
    history = """
        case_index baseline_ms sol_ms valid_from
        0          -           -      1
        0          3           1      2
        0          3           2      3
        1          3           1      2
        1          4           1      3"""
    detail = (
        "The speed-of-light bound and scoring baseline moved on 2 cases. The bound rose by 100.0% on 1. "
        "The baseline rose by 33.3% on 1."
    )
    expect = [{"kind": "bound_moved", "happened_at": 3, "detail": detail}]
    check("changes", {"case_history": rows(history, definition="a")}, expect)


def test_a_removal_is_described_in_the_words_of_its_kind(check):
    removals = """
        submission_id how          disqualification_reason
        1             disqualified Late.
        2             retracted    -
        3             unlisted     -
        -             'left out'   -"""
    expect = """
        detail
        'Submission 1 of ann was disqualified: Late.'
        'Submission 2 of ann was retracted.'
        'Submission 3 of ann is no longer listed.'
        'The board no longer shows ann with 0.5000.'"""
    check("changes", {"core.removals": rows(removals, username="ann", sol_score=0.5)}, expect)


def test_a_placing_has_the_score_that_a_board_has_since_given_it(check):
    given = {
        "submissions": rows("submission_id published_sol_score \n 1 0.8", **GROUP),
        "core.results": "submission_id sol_score latency_ms is_current \n 1 0.72 3 true",
    }
    check("placings", given, "published_sol_score latency_ms \n 0.72 3")
