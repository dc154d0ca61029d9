import pytest

from tests.warehouse.models.harness import on_boards, rows

RANKABLE = {"is_private": False, "type": "kernel", "status": "COMPLETED", "is_correct": True, "latency_ms": 1}


def test_a_subjects_versions_follow_read_time_with_undated_files_before_live_reads(check):
    given = {
        "core.reads": "read_id origin read_at \n 1 live 5 \n 2 undated 9 \n 3 dated 7",
        "facts.observations": rows("read_id subject \n 1 a \n 2 a \n 3 a \n 2 b \n 4 b", kind="board"),
    }
    expect = """
        subject read_id version valid_from                   valid_to
        a       2       1       '2026-08-04 23:59:59.999999' 5
        a       1       2       5                            7
        a       3       3       7                            -
        b       2       1       9                            -"""
    check("subject_versions", given, expect)


def test_a_submission_gets_a_version_when_its_content_or_presence_changes(check):
    observations = """
        read_id read_at origin content_id is_withdrawn username
        1       1       dated  10         false        ann
        2       2       live   10         false        anna      # A rename is no version.
        3       3       live   11         false        anna
        4       4       live   11         true         -
        5       5       live   10         false        anna"""
    expect = """
        version content_id is_withdrawn username read_id live_since valid_from valid_to
        1       10         false        anna     1       2          1          3
        2       11         false        anna     3       3          3          4
        3       11         true         -        4       4          4          5
        4       10         false        anna     5       5          5          -"""
    given = {"temp.submission_observations": rows(observations, submission_id=1, authority=2)}
    check("submission_versions", given, expect)


def test_a_submission_is_taken_from_its_highest_authority_and_last_by_a_live_read(check):
    observations = """
        submission_id authority origin  read_at content_id
        1             2         dated   1       10
        1             1         dated   2       11
        2             1         dated   2       20
        3             2         live    1       30
        3             2         undated 2       31"""
    expect = "content_id version valid_to \n 10 1 - \n 20 1 - \n 31 1 1 \n 30 2 -"
    check("submission_versions", {"temp.submission_observations": observations}, expect)


def test_a_kernels_names_are_ordered_by_where_they_were_read(check):
    given = {
        "temp.subject_versions": "content_id valid_to \n 1 - \n 2 5 \n 3 - \n 4 -",
        "facts.definitions": "content_id kernel_id name \n 1 1 defined \n 2 1 former \n 4 - republished",
        "facts.kernels": "content_id kernel_id name \n 3 1 listed",
        "facts.boards": "scope scope_id name \n kernel 1 board \n kernel 2 - \n collection 1 l1",
        "facts.submissions": "kernel_id kernel_name \n 1 submitted \n 1 defined",
    }
    expect = """
        kernel_id name      preference
        1         defined   1
        1         listed    2
        1         board     3
        1         submitted 4
        1         former    5
        2         kernel-2  6"""
    check("kernel_names", given, expect)


def test_a_name_stands_for_the_kernel_that_has_it_now_and_then_for_the_first(check):
    names = "name kernel_id preference \n a 1 5 \n a 2 1 \n b 4 1 \n b 3 1"
    check("kernel_aliases", {"temp.kernel_names": names}, "name kernel_id \n a 2 \n b 3")


def test_a_republished_definition_counts_until_the_kernels_own_is_read(check):
    given = {
        "core.reads": "read_id \n 1",
        "temp.subject_versions": rows("content_id subject \n 1 z \n 2 a \n 3 b \n 4 c", read_id=1),
        "facts.definitions": "content_id kernel_id name \n 1 1 new \n 2 - former \n 3 - known \n 4 - unknown",
        "temp.kernel_aliases": "name kernel_id \n new 1 \n former 1 \n known 2",
        "core.kernels": "kernel_id definition collection \n 1 new l1 \n 2 known l2",
    }
    expect = "content_id kernel_id definition collection \n 1 1 new l1 \n 3 2 known l2 \n 4 - unknown -"
    check("definition_versions", given, expect)


TWO_CASES = "'[{axes: 1, baseline_ms: 2, sol_ms: 1}, {axes: 2, baseline_ms: 8, sol_ms: 0.25}]'"


def test_cases_are_numbered_from_zero(check):
    given = {"temp.definition_versions": f"version cases \n 3 {TWO_CASES}"}
    check("case_periods", given, "first_version case_index baseline_ms sol_ms \n 3 0 2 1 \n 3 1 8 0.25")


def test_a_definition_has_the_geometric_means_of_its_last_cases(check):
    given = {
        "temp.definition_versions": f"definition valid_to cases \n a 5 [] \n a - {TWO_CASES} \n b - []",
        "core.missing_kernels": "definition is_retired \n a false \n b true",
    }
    expect = "definition case_count baseline_geomean_ms sol_geomean_ms is_retired \n a 2 4 0.5 false \n b 0 - - true"
    check("current_definitions", given, expect)


def test_a_definitions_model_comes_from_its_tag(check):
    given = {"temp.definition_versions": """definition tags dtypes \n a "[L1, 'model:sam']" [bf16] \n b [L1] -"""}
    check("current_definitions", given, "definition model dtypes \n a sam [bf16] \n b - -")


def test_current_cases_carry_their_terms(check):
    versions = rows("sol_ms valid_to \n 1 5 \n 2 -", axes='{"N": 8}')
    check("current_cases", {"core.case_periods": versions}, "sol_ms terms \n 2 [n=8]")


def test_a_bound_that_moves_back_starts_a_third_period(check):
    versions = """
        version sol_ms valid_from valid_to document
        1       1      1          2        a
        2       1      2          3        b
        3       2      3          4        c
        4       1      4          5        d
        5       1      5          -        e"""
    expect = "sol_ms valid_from valid_to document \n 1 1 3 a \n 2 3 4 c \n 1 4 - d"
    given = [row | {"cases": [{"axes": "{}", "baseline_ms": 4, "sol_ms": row.pop("sol_ms")}]} for row in rows(versions)]
    check("case_periods", {"temp.definition_versions": given}, expect)


def test_dummy_bounds_and_zero_baselines_are_unknown(check):
    definitions = """
        definition baseline_geomean_ms sol_geomean_ms is_dummy_bound
        a          2                   1              false
        dummy      2                   1              true
        zero       0                   1              false
        none       -                   -              -"""
    expect = "definition gpu baseline_geomean_ms sol_geomean_ms \n a B200 2 1 \n dummy B200 2 - \n zero B200 - 1"
    check("bounds", {"core.current_definitions": definitions}, expect)


def test_a_shared_manifest_is_described_by_a_current_definition_from_the_api(check):
    given = {
        "facts.definitions": """
            content_id kernel_id operation_digest operation_metadata workload_digest workload_metadata
            1          1         op               a-former           suite-1         former
            2          -         op               b-republished      suite-2         republished
            3          1         op               c-current          suite-3         current""",
        "temp.definition_versions": "content_id valid_to \n 1 5 \n 2 - \n 3 -",
    }
    expect = "digest metadata \n op c-current \n suite-1 former \n suite-2 republished \n suite-3 current"
    check("manifest_metadata", given, expect)


def test_the_name_that_a_job_read_last_is_current(check):
    given = {
        "core.reads": rows("read_id read_at \n 1 1 \n 2 2 \n 3 3", origin="live", job_id="a"),
        "facts.submissions": "content_id user_id \n 1 7",
        "temp.submission_observations": rows("read_id username \n 1 new \n 2 old \n 3 new", content_id=1),
    }
    check("name_periods", given, "username valid_from valid_to \n old 2 2 \n new 2 -")


def test_names_that_alternate_within_a_job_are_two_periods(check):
    given = {
        "core.reads": rows("read_id read_at job_id \n 1 1 a \n 2 2 a \n 3 3 a \n 4 4 a \n 5 5 b", origin="live"),
        "facts.submissions": "content_id user_id \n 1 7 \n 2 -",
        "temp.submission_observations": """
            read_id content_id username
            1       1          old
            2       1          new
            3       1          old
            4       1          new
            4       1          -
            4       2          nobody""",
        "temp.subject_versions": "read_id content_id \n 5 3",
        **on_boards("content_id user_id username \n 3 7 old"),
    }
    expect = "user_id version username valid_from valid_to \n 7 1 old 1 2 \n 7 2 new 2 5 \n 7 3 old 5 -"
    check("name_periods", given, expect)


def test_of_names_read_together_that_on_the_newest_result_is_current(check):
    given = {
        "core.reads": "read_id read_at origin \n 1 9 dated",
        "facts.submissions": "content_id user_id submitted_at \n 1 7 2 \n 2 7 1",
        "temp.submission_observations": "read_id content_id username \n 1 1 ann \n 1 2 zed",
    }
    check("name_periods", given, "username valid_to \n zed 9 \n ann -")


def test_a_name_is_private_until_a_public_row_or_a_board_shows_it(check):
    given = {
        "core.reads": rows("read_id read_at \n 1 1 \n 2 2 \n 3 3 \n 4 4 \n 5 5", origin="dated"),
        "facts.submissions": "content_id user_id \n 1 7",
        "temp.submission_observations": rows(
            "read_id username is_private \n 1 secret true \n 2 listed true \n 3 listed false \n 4 shown true",
            content_id=1,
        ),
        "temp.subject_versions": "read_id content_id \n 5 3",
        **on_boards("content_id user_id username \n 3 7 shown"),
    }
    check("name_periods", given, "username is_private \n secret true \n listed false \n shown false")


def test_a_user_has_the_last_name(check):
    check("users", {"core.name_periods": "user_id username valid_to \n 1 old 5 \n 1 new -"}, "username \n new")


def test_a_name_that_two_users_have_had_has_no_owner(check):
    periods = "user_id username \n 1 ann \n 1 shared \n 1 ann \n 2 shared"
    check("name_owners", {"core.name_periods": periods}, "username user_id \n ann 1")


def test_a_submission_finds_its_kernel_and_user_by_id_or_else_by_name(check, call):
    given = {
        "facts.submissions": """
            content_id kernel_id kernel_name user_id
            1          1         other       5
            2          -         former      -
            3          -         unknown     -""",
        "core.submission_versions": "content_id username \n 1 ann \n 2 ann \n 3 stranger",
        "temp.kernel_aliases": "name kernel_id \n former 1 \n other 2",
        "core.kernels": "kernel_id definition \n 1 current \n 2 other",
        "temp.name_owners": "username user_id \n ann 7",
    }
    expect = f"""
        content_id definition definition_id user_id entrant_id
        1          current    1             5       5
        2          current    1             7       7
        3          unknown    -             -       {call("surrogate_id('stranger')")}"""
    check("current_submissions", given, expect)


def test_a_submission_has_one_reason_to_be_ineligible_and_the_suite_of_its_run(check):
    given = {
        "facts.submissions": rows(
            """
            content_id is_disqualified is_correct stated_run_digest
            1          false           true       -
            2          true            false      -
            3          true            true       run
            4          false           false      -
            5          false           false      -""",
            **RANKABLE,
            kernel_name="a",
        ),
        "core.submission_versions": "content_id is_withdrawn \n 1 false \n 2 true \n 3 false \n 4 true \n 5 false",
        "temp.definition_versions": "definition workload_digest \n a ours",
        "core.republished_runs": "content_id workload_digest \n 1 theirs \n 3 theirs",
    }
    expect = """
        content_id ineligible_reason run_workload_digest
        1          -                 ours
        2          disqualified      ours
        3          retracted         theirs
        4          withdrawn         ours
        5          incorrect         ours"""
    check("current_submissions", given, expect)


def test_a_changed_submission_knows_since_when_and_its_last_rankable_figures(check):
    given = {
        "facts.submissions": rows(
            """
            submission_id content_id is_disqualified disqualified_at is_correct sol_score
            1             10         false           -               true       0.7
            1             11         true            -               false      -
            1             12         true            -               false      0
            2             20         true            1               true       0.7
            3             30         true            -               true       0.7
            4             40         false           -               true       0.7""",
            **RANKABLE,
        ),
        "core.submission_versions": """
            submission_id version content_id is_withdrawn valid_from valid_to
            1             1       10         true         1          2
            1             2       10         false        2          3
            1             3       11         false        3          4
            1             4       12         false        4          -
            2             1       20         false        2          -
            3             1       30         false        2          -
            4             1       40         false        1          2
            4             2       40         true         2          3
            4             3       40         false        3          5
            4             4       40         true         5          -""",
    }
    expect = """
        content_id disqualified_since withdrawn_since last_rankable
        12         3                  -               '{sol_score: 0.7, latency_ms: 1, valid_to: 2026-08-03}'
        20         1                  -               -
        30         2                  -               -
        40         -                  5               '{sol_score: 0.7, latency_ms: 1, valid_to: null}'"""
    check("current_submissions", given, expect)


def test_timings_of_an_earlier_evaluation_are_left_out(check):
    given = {
        "temp.subject_versions": "content_id valid_to \n 1 5 \n 2 - \n 3 - \n 4 -",
        "temp.current_submissions": rows("submission_id \n 1 \n 2 \n 3", latency_ms=2),
        "facts.case_results": """
            content_id submission_id submission_latency_ms
            1          1             2
            2          1             2.0000004
            3          2             2.001
            4          3             -""",
    }
    check("timings", given, "content_id run_id \n 2 1 \n 4 3")


def test_a_kernel_has_a_unique_name_and_every_collection_that_the_latest_reads_give_it(check):
    given = {
        "temp.kernel_names": "kernel_id name preference \n 1 new 1 \n 1 former 5 \n 2 new 1 \n 3 c 4 \n 4 d 4",
        "temp.subject_versions": """
            content_id origin  valid_from valid_to
            1          live    1          -
            2          live    2          -
            3          live    1          -
            4          live    1          5
            5          undated 9          -""",
        "facts.definitions": "content_id kernel_id collections \n 1 1 [quant] \n 4 4 [quant] \n 5 2 [quant]",
        "facts.kernels": "content_id kernel_id collections \n 2 1 [l2,l1] \n 3 2 [l2]",
        "temp.current_collections": "collection kernel_ids \n l1 [2,3] \n contest [1]",
    }
    expect = """
        kernel_id definition aliases      collection collections
        1         new        [former,new] l2         [l2,l1,contest]
        2         'new#2'    [new]        l2         [l2]
        3         c          [c]          l1         [l1]
        4         d          [d]          -          []"""
    check("kernels", given, expect)


@pytest.mark.parametrize(("missing_since", "names"), [(5, "1 'a#1' \n 2 a"), ("-", "1 a \n 2 'a#2'")])
def test_a_shared_name_goes_to_the_kernel_that_is_still_listed(check, missing_since, names):
    given = {
        "temp.kernel_names": "kernel_id name \n 1 a \n 2 a",
        "temp.list_members": rows(f"id missing_since \n 1 {missing_since} \n 2 -", kind="kernel list"),
    }
    check("kernels", given, f"kernel_id definition \n {names}")


def test_a_collection_is_as_its_latest_read_has_it(check):
    given = {
        "temp.subject_versions": "content_id origin valid_from valid_to \n 1 live 1 5 \n 2 live 5 - \n 3 live 2 -",
        "facts.collections": rows("content_id kernel_count kernel_ids \n 1 3 - \n 2 1 - \n 3 2 [7,8]", name="l1"),
    }
    check("current_collections", given, "collection stated_size kernel_ids \n l1 1 [7,8]")


def test_an_id_has_stayed_away_once_a_list_lacks_it_a_day_later(check):
    given = {
        "temp.subject_versions": "content_id valid_from valid_to \n 1 1 2 \n 2 2 3 \n 3 3 -",
        "facts.id_lists": "content_id ids \n 1 [1,2,3,4] \n 2 [1,3] \n 3 [1,4]",
    }
    check("list_members", given, "id missing_since has_stayed_away \n 1 - false \n 2 2 true \n 3 3 false \n 4 - false")


@pytest.mark.parametrize(
    ("stated", "member", "is_retired"),
    [
        pytest.param("1 live", "2 false", True, id="its collection states the size that is left"),
        pytest.param("2 live", "2 false", False, id="its collection still counts it"),
        pytest.param("1 dated", "2 false", False, id="only a file confirms it"),
        pytest.param("2 live", "2 true", True, id="it has stayed away"),
        pytest.param("2 live", "9 false", True, id="no live list ever had it"),
    ],
)
def test_when_a_missing_kernel_is_retired(check, stated, member, is_retired):
    given = {
        "core.kernels": "kernel_id definition collections is_listed \n 1 a [l1] true \n 2 b [l1] false",
        "temp.list_members": rows(f"id has_stayed_away \n {member}", kind="kernel list", missing_since=5),
        "temp.current_collections": rows(f"stated_size origin \n {stated}", collection="l1"),
    }
    check("missing_kernels", given, [{"definition": "b", "is_retired": is_retired}])


def test_a_collection_that_is_gone_confirms_that_its_kernels_are(check):
    given = {
        "core.kernels": "kernel_id definition collections is_listed \n 2 b [l2] false",
        "temp.list_members": rows(
            "kind \n 'kernel list' \n 'collection list'", id=2, missing_since=5, has_stayed_away=False
        ),
        "temp.current_collections": "collection_id collection stated_size origin \n 2 l2 1 live",
    }
    check("missing_kernels", given, "is_retired \n true")


def test_after_a_loss_a_kernel_waits_for_a_live_read_of_its_boards(check):
    given = {
        "facts.losses": "lost_at \n 2 \n 5",
        "core.reads": "origin \n live",
        "core.kernels": "definition \n before \n after \n saved \n never \n retired",
        "core.missing_kernels": "definition is_retired \n retired true",
        "core.boards": rows("name origin valid_from \n before live 4 \n after live 6 \n saved dated 6", scope="kernel"),
    }
    check("kernels_to_reread", given, "definition \n before \n saved \n never")
    check("kernels_to_reread", given | {"facts.losses": []}, [])


def test_a_saved_board_that_is_empty_counts_only_before_a_filled_one(check):
    given = {
        "core.reads": "read_id read_at \n 1 1 \n 2 2 \n 3 3 \n 4 4",
        "core.kernels": "kernel_id definition \n 1 current",
        "facts.boards": """
            content_id scope      scope_id name   row_count
            10         kernel     1        former 0
            11         kernel     1        former 3
            12         collection 1        l1     0""",
        "temp.subject_versions": """
            subject version origin read_id valid_from content_id
            k       1       dated  1       1          10
            k       2       dated  2       2          11
            k       3       dated  3       3          10
            k       4       live   4       4          10
            c       1       dated  4       4          12""",
    }
    expect = "name version valid_from valid_to \n current 1 1 2 \n current 2 2 4 \n current 3 4 - \n l1 1 4 -"
    check("boards", given, expect)


def test_a_row_has_a_span_for_each_run_of_boards_that_show_it(check):
    boards = "content_id version valid_from valid_to \n 1 1 1 2 \n 1 2 2 3 \n 2 3 3 4 \n 1 4 4 -"
    given = {
        "core.boards": rows(boards, group_id=1, scope="kernel"),
        **on_boards("content_id sol_score \n 1 0.9 \n 2 0.5"),
    }
    expect = "sol_score first_read_at last_read_at left_at \n 0.9 1 2 3 \n 0.5 3 3 4 \n 0.9 4 4 -"
    check("board_spans", given, expect)


def test_a_row_is_as_new_as_the_boards_that_were_fetched_with_it(check):
    given = {
        "facts.submissions": "submission_id content_id kernel_id \n 1 1 1 \n 2 2 1 \n 3 3 2",
        "core.submission_versions": rows("submission_id content_id read_id \n 1 1 1 \n 2 2 2 \n 3 3 1", stated_at=3),
        "core.reads": "read_id job_id origin \n 1 a live \n 2 b live",
        "core.kernels": "kernel_id definition \n 1 k",
        "core.boards": "scope name job_id origin valid_from \n kernel k a live 4",
    }
    check("current_submissions", given, "submission_id stated_at \n 1 4 \n 2 3 \n 3 3")
