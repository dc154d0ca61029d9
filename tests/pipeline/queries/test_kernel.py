"""`pipeline kernel`, the names that people write for kernels and results, and `--limit`."""

import pytest

from pipeline.demo.synthetic import generate
from pipeline.text.name_matching import resolve_kernel
from schemas.errors import UsageError
from tests.support.saved import save

SITE = "https://example.invalid/benchmarks/sol-execbench"
IDS = {"035_norm": 35, "035_convnext_block": 129, "009_gemm": 218, "036_republished": None}
COLLECTIONS = {"035_norm": ["l1"], "035_convnext_block": ["l2"], "009_gemm": ["flashinfer-bench", "l2"]}


def rows(cli, *arguments):
    return cli(*arguments, "--format", "json").rows


def test_programs_get_the_rows_of_cases_in_order(story):
    query = f"from cases where definition = '{story.upstream.kernels[4]['name']}' order by case_index"
    assert rows(story.cli, "kernel", 4) == rows(story.cli, "sql", query) != []


def test_a_leader_under_the_bound_is_followed_by_the_result_to_beat(story):
    places = story.cli("kernel", 2).out.split("To beat")[1].split("Cases")[0]
    assert f"{story.rows.misscored['sol_score']:.4f}" in places
    assert "! Under the speed-of-light bound" in places and "a place in the first ten" in places
    assert "takes first place" in story.cli("kernel", 4).out


def test_a_kernel_is_described_before_any_result_is_known(cli, tmp_path):
    kernel = generate(kernels=1, submissions=0).kernels[1] | {"sol_is_dummy": True, "description": "Bold\x1b[1m"}
    cli("load", save(tmp_path / "kernel.json", kernel))
    out = cli("kernel", 1).out
    assert "To beat" not in out and "placeholders" in out and "Bold\\x1b[1m" in out


def test_every_real_kind_of_source_gives_a_description(real_warehouse, export_alone):
    name = "L2/035_convnextv2_block_with_grn"
    assert len(rows(real_warehouse, "kernel", name)) == len(rows(export_alone, "kernel", name)) > 0
    assert "No baselines or bounds" in export_alone("kernel", name).out


@pytest.mark.parametrize("is_whole", [False, True])
@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("L2/035_convnext_block", "035_convnext_block"),
        ("l1/035", "035_norm"),
        ("L2/35", "035_convnext_block"),
        ("L2/gemm", "009_gemm"),
        ("FlashInfer-Bench/009", "009_gemm"),
        ("data/benchmark/flashinfer_bench/009_gemm/", "009_gemm"),
        ("L1/036_republished", "036_republished"),
        (f"{SITE}/leaderboard/kernel/35/B200", "035_norm"),
        (f" {SITE}/leaderboard/kernel/129/B200/?tab=all#top ", "035_convnext_block"),
        (f"{SITE}/api/kernels/218", "009_gemm"),
    ],
)
def test_a_kernel_is_named_within_its_collection_or_by_an_address(text, name, is_whole):
    assert resolve_kernel(text, IDS, collections=COLLECTIONS, is_whole=is_whole) == name


@pytest.mark.parametrize(
    "text",
    [
        "L1/035_convnext_block",
        "L2/129",
        "L3/035",
        "L1/036",
        f"{SITE}/leaderboard/kernel/9/B200",
        f"{SITE}/collection/35",
    ],
)
def test_a_wrong_collection_or_number_finds_no_other_kernel(text):
    with pytest.raises(UsageError, match="no kernel is called"):
        resolve_kernel(text, IDS, collections=COLLECTIONS)


def test_an_address_names_a_submission_its_kernel_or_a_board_with_its_gpu(story):
    cli, page, board = story.cli, f"{SITE}/submission/{story.ids.third}", f"{SITE}/leaderboard/kernel/3/H100"
    for text in (page, page + "/?tab=log", f"{SITE}/api/submissions/{story.ids.third}"):
        assert rows(cli, "show", text)[0]["submission_id"] == story.ids.third
    assert rows(cli, "compare", story.ids.first, page)[1]["submission_id"] == story.ids.third
    assert rows(cli, "board", page) == rows(cli, "board", 1)
    assert rows(cli, "board", board) == rows(cli, "board", 3, "--gpu", "H100")
    assert rows(cli, "board", board, "--gpu", "B200") == rows(cli, "board", 3)
    assert rows(cli, "show", f"2@{board}")[0]["submission_id"] == story.ids.fast_but_second
    assert "no submission has the id 999" in cli("show", f"{SITE}/submission/999", expect=2).err


@pytest.mark.parametrize("question", [["board", 1], ["standings"]])
def test_a_limit_keeps_the_first_rows(story, question):
    every = rows(story.cli, *question)
    assert rows(story.cli, *question, "--limit", 2) == every[:2] != every
    assert rows(story.cli, *question, "--limit", 0) == every
