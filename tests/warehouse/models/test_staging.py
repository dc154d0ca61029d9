from tests.warehouse.models.harness import rows


def test_dating_a_file_replaces_its_undated_and_future_loads(check):
    reads = """
        read_id document origin  read_at logged_at
        1       a        undated 5       5
        2       a        dated   30      5          # A date in the future.
        3       a        dated   1       6
        4       a        dated   2       7          # The same bytes on another day.
        5       a        undated 8       8
        6       a        dated   30      9          # Nothing corrects it yet.
        7       a        live    9       9
        8       b        undated 9       9"""
    check("reads", {"facts.reads": reads}, [{"read_id": read_id} for read_id in (3, 4, 6, 7, 8)])


def test_a_claim_is_refuted_only_by_a_different_recomputed_key(check):
    given = {
        "core.reads": "read_id \n 1",
        "facts.republished_claims": """
            read_id content_id comparison_key
            1       1          abc
            1       2          ab              # A prefix.
            1       3          xyz
            1       4          xyz             # Its definition is unknown.
            2       3          xyz             # A read that does not count.""",
        "facts.runs": rows("content_id \n 1 \n 2 \n 3", comparison_key="abc"),
    }
    check("checked_claims", given, "content_id is_refuted \n 1 false \n 2 false \n 3 true \n 4 false")


def test_observations_that_count_carry_their_authority(check):
    given = {
        "core.reads": "read_id authority \n 1 20 \n 2 10",
        "core.checked_claims": "read_id content_id is_refuted \n 2 3 true \n 2 4 false",
        "facts.submission_observations": """
            read_id content_id is_abridged
            1       1          false
            1       2          true
            2       3          false
            2       4          false
            3       5          false""",
    }
    check("submission_observations", given, "content_id authority \n 1 20 \n 2 19 \n 4 10")


def test_a_refuted_claim_is_rejected_once_beside_the_quarantined_rows(check):
    given = {
        "facts.reads": "read_id location read_at \n 1 a.json 1 \n 2 b.json 2",
        "facts.quarantine": "read_id locator reason raw \n 2 row-3 bad {}",
        "facts.manifests": "digest canonical \n run manifest",
        "core.checked_claims": rows(
            """
            read_id submission_id is_refuted
            2       7             true
            1       7             true
            1       8             false""",
            run_digest="run",
            comparison_key="x",
            recomputed_key="y",
        ),
    }
    expect = """
        locator                reason                                                raw      read_at
        'a.json, submission 7' 'the stated comparison key x is not the recomputed y' manifest 1
        'b.json, row-3'        bad                                                   {}       2"""
    check("rejected_rows", given, expect)


def test_stated_digests_pass_to_the_versions_with_the_same_hashed_values(check):
    key = "sha256:" + "a" * 64
    given = {
        "facts.submissions": """
            content_id submission_id latency_ms finished_at                  stated_run_digest
            1          7             1.5        '2026-08-01 10:00:00.123'    run-1
            2          7             1.5        '2026-08-01 10:00:00.123456' -
            3          7             2.5        '2026-08-01 10:00:00.123456' -
            4          7             1.5        '2026-08-01 10:00:00.123'    run-2""",
        "facts.republished_claims": f"""
            submission_id run_digest comparison_key
            7             run-1      sha256:aaaa
            7             run-1      {key}
            7             run-2      sha256:bbbb""",
    }
    expect = f"""
        content_id run_digest comparison_key
        1          run-1      {key}
        2          run-1      {key}
        4          run-2      -"""
    check("republished_runs", given, expect)
