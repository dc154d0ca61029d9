import pytest

from tests.warehouse.models.harness import doubted, rows

STACK = {"gpu": "B200", "stack_version": "v1"}
DAYS = [{"day": f"2026-08-0{n}", "day_number": n, "ends_at": f"2026-08-0{n} 23:59:59.999999"} for n in (1, 2, 3, 4)]


def board(definition, *spans, **options):
    return doubted(*spans, definition=definition, group_id="abc".index(definition) + 1, **STACK, **options)


@pytest.fixture
def frontier(check):
    """Definitions a, b and c are groups 1, 2 and 3. Each has a bound of 1 and a baseline of 16."""

    def run(results, expect, label="all", **others):
        given = {
            "core.results": results,
            "core.days": DAYS,
            "core.known_definitions": rows("definition \n a \n b \n c", is_counted=True),
            "core.bounds": rows("definition \n a \n b \n c", gpu="B200", sol_geomean_ms=1, baseline_geomean_ms=16),
            "core.doubts": board("a") + board("b") + board("c"),
            "core.collections": "collection definitions definition_count is_size_known \n all [a,b,c] 3 true",
            "definition_labels": "definition label_kind label \n a operation gemm \n b operation gemm",
        }
        given |= {name if name == "leaderboard_history" else f"core.{name}": table for name, table in others.items()}
        select = f"select *, day(day) as d from subject where label = '{label}'"
        check("frontier", given, expect, select=select)

    return run


def test_a_first_result_moves_nothing_and_a_faster_one_does(frontier):
    results = """
        group_id submitted_at latency_ms is_below_bound
        1        1            4          false
        1        2            2          false
        1        3            3          false
        2        3            32         false
        2        4            0.5        true
        2        4            8          false"""
    expect = """
        d definition_count times_the_bound speedup
        1 1                16              1
        2 1                8               2
        3 2                8               2
        4 2                4               4"""
    frontier(results, expect)


def test_a_removed_result_gives_way_to_the_next_fastest_and_a_rescored_one_stays(frontier):
    results = """
        group_id submitted_at latency_ms ended_at              end_cause
        1        1            8          1                     rescore
        1        1            9          -                     -
        1        2            2          3                     disqualification
        1        2            4          4                     withdrawal
        1        3            1          "2026-08-03 12:00:00" disqualification"""
    frontier(results, "d times_the_bound \n 1 8 \n 2 2 \n 3 4 \n 4 8")


def test_a_definition_that_loses_its_only_result_moves_nothing(frontier):
    results = """
        group_id submitted_at latency_ms ended_at end_cause
        1        1            2          -        -
        2        1            50         2        withdrawal
        2        3            8          -        -"""
    frontier(results, "d definition_count times_the_bound \n 1 2 4 \n 2 1 4 \n 3 2 4 \n 4 2 4")


def test_a_day_without_any_frontier_has_no_row(frontier):
    results = "group_id submitted_at latency_ms ended_at end_cause \n 1 1 2 2 withdrawal \n 1 3 8 4 withdrawal"
    frontier(results, "d times_the_bound \n 1 8 \n 3 8")


def test_a_label_has_its_own_definitions_and_a_retired_one_counts_nowhere(frontier):
    results = "group_id submitted_at latency_ms \n 1 4 2 \n 2 4 8 \n 3 4 128"
    frontier(results, "label_kind definition_count times_the_bound \n operation 2 4", label="gemm")
    known = "definition is_counted \n a true \n b false \n c true"
    frontier(results, "label_kind definition_count times_the_bound \n all 2 16", known_definitions=known)


def test_a_definition_without_a_bound_counts_only_in_the_speedup(frontier):
    results = "group_id submitted_at latency_ms \n 1 3 4 \n 2 2 16 \n 2 4 4 \n 3 1 5"
    bounds = "definition gpu sol_geomean_ms baseline_geomean_ms \n a B200 1 16 \n b B200 - 16"
    expect = "d definition_count times_the_bound speedup \n 1 1 - - \n 2 2 - 2 \n 3 3 4 2 \n 4 3 4 4"
    frontier(results, expect, bounds=bounds)


def complete_from(first):
    return [{"d": day, "is_complete": day >= first} for day in (1, 2, 3, 4)]


RESULT = "group_id submitted_at latency_ms \n 1 1 4"


def test_a_doubt_reaches_the_earlier_days_of_every_label_of_its_definition(frontier):
    doubts = board("a") + board("b") + board("c", "2 3")  # c has no result on record.
    frontier(RESULT, complete_from(3), doubts=doubts)
    frontier(RESULT, complete_from(1), doubts=doubts, label="gemm")


def test_unknown_definitions_make_every_day_incomplete(frontier):
    collections = "collection definitions definition_count is_size_known \n all [a,b,c] 4 true"
    frontier(RESULT, complete_from(5), collections=collections)


@pytest.mark.parametrize(("submitted_at", "valid_to", "first"), [(1, "-", 5), (1, 4, 4), (3, "-", 2)])
def test_an_entry_under_the_bound_may_hide_an_unread_result(frontier, submitted_at, valid_to, first):
    entries = rows(f"submitted_at valid_to \n {submitted_at} {valid_to}", definition="a", is_below_bound=True, **STACK)
    doubts = board("a", "- 2") + board("b") + board("c")
    frontier(RESULT, complete_from(first), doubts=doubts, leaderboard_history=entries)


@pytest.mark.parametrize(
    ("name", "tags", "dtypes", "labels"),
    [
        ("1_fused_gqa_rope_backward", "[L1]", "[bf16,fp32]", "attention rope bf16 backward"),
        ("2_Conv3x3-GroupNorm", "[]", "[fp32,int64]", "convolution normalization fp32 forward"),
        ("3_dispatch", "[moe,'model:mamba-fp8']", "[fp16,fp32]", "moe fp16 forward"),
        ("4_mamba2_experts", "[]", "[int32]", "ssm moe forward"),
        ("5_fp8_linear", "[]", "[bf16]", "gemm fp8 forward"),
        ("6_nvfp4_linear", "[]", "[bf16,fp8_e4m3]", "gemm nvfp4 forward"),
        ("7_europe_normal_convert", "[]", "[float4_e2m1fn_x2,fp8_e4m3]", "other nvfp4 forward"),
        ("8_scale", "[]", "[fp32,fp8_e5m2]", "other fp8 forward"),
        ("9_known_by_name_attn", None, None, "attention forward"),
    ],
)
def test_labels_come_from_whole_words_and_then_from_the_inputs(check, name, tags, dtypes, labels):
    given = {
        "core.known_definitions": [{"definition": name}],
        "core.current_definitions": [{"definition": name, "tags": tags, "dtypes": dtypes}] if tags else [],
    }
    check("definition_labels", given, [{"label": label} for label in labels.split()])


def test_a_definition_has_its_model_and_each_of_its_collections(check):
    given = {
        "core.known_definitions": "definition collection \n a l1 \n b l2",
        "core.kernels": "definition collections \n a [l1,quant]",
        "core.current_definitions": "definition model \n a llama",
    }
    expect = "definition label_kind label \n a collection l1 \n a collection quant \n a model llama \n b collection l2"
    check("definition_labels", given, expect, select="from subject where label_kind in ('collection', 'model')")


def test_first_place_under_the_bound_is_marked_in_cutoffs(check):
    given = {"leaderboard": "definition rank is_below_bound \n a 1 true \n a 2 false \n b 1 false \n b 2 true \n c 1 -"}
    check("cutoffs", given, "definition is_below_bound \n a true \n b false \n c -")


def test_the_real_results_never_go_backwards(real_warehouse):
    figures = real_warehouse.value(
        """select list(times_the_bound order by day) from frontier
        where label_kind = 'all' and stack_version = 'v1.1' and day between '2026-07-10' and '2026-08-24'"""
    )
    assert (round(figures[0], 3), round(figures[-1], 3)) == (4.395, 4.141)
    assert figures == sorted(figures, reverse=True)


def test_the_real_definitions_have_their_kinds(real_warehouse):
    counts = dict(real_warehouse.query("select label, count(*) from definition_labels group by label"))
    assert (counts["fp8"], counts["nvfp4"], counts["forward"] + counts["backward"]) == (19, 15, 235)
    assert counts["attention"] >= 80 and counts["other"] <= 20
