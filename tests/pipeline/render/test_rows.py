import csv
import io
import json
import os
import subprocess
import sys
from contextlib import redirect_stdout
from decimal import Decimal
from unittest import mock

import duckdb
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from rich.cells import cell_len

from pipeline.render.columns import Field
from pipeline.render.formats import Format
from pipeline.render.rows import print_rows
from pipeline.render.terminal import print_fields
from pipeline.text.escaping import defuse, printable
from pipeline.text.formatting import spell_ineligible, spell_latency

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
syntax = st.sampled_from([*"\\`*_[]()|~<>&#!\"', \n\r\x1b=ab1é", "<b>", "&amp;", "__", "http://a.example"])
names = st.text() | st.lists(syntax, max_size=12).map("".join)

EVERY_TYPE = r"""
select null as nothing, true as yes, 170141183460469231731687303715884105727 as huge, 0.1::double + 0.2 as sum,
    'nan'::double as nan, '-inf'::double as low, 12345678901234567890.123456789 as exact,
    timestamp '2026-03-01 12:00:00.25' as moment, date '2026-03-01' as day, time '12:30:00' as clock,
    -interval '26 hours 1.5 seconds' as span, '00000000-0000-0000-0000-000000000007'::uuid as id,
    'a\xFF'::blob as raw, [1.5::double, null, 'inf'::double] as list, [1, 2]::int[2] as pair,
    {'at': timestamp '2026-03-01'} as struct, map {1: 'é'} as map
"""


class Terminal(io.StringIO):
    def isatty(self):
        return True


def printed(columns, rows, format, stream=None):
    with redirect_stdout(stream or io.StringIO()) as out:
        print_rows(columns, iter(rows), format)
    return out.getvalue()


@pytest.fixture
def on_terminal(monkeypatch):
    def run(columns, rows, width, format=Format.TABLE):
        monkeypatch.setenv("COLUMNS", str(width))
        monkeypatch.setenv("TERM", "dumb")
        monkeypatch.setenv("LINES", "25")
        return printed(columns, rows, format, Terminal())

    return run


@pytest.fixture(scope="module")
def every_type():
    with duckdb.connect() as connection:
        result = connection.execute(EVERY_TYPE)
        return [column[0] for column in result.description], result.fetchall()


def test_json_is_exact_for_every_type(every_type):
    assert json.loads(printed(*every_type, Format.JSON), parse_float=Decimal, parse_constant=pytest.fail) == [
        {
            "nothing": None,
            "yes": True,
            "huge": 2**127 - 1,
            "sum": Decimal("0.30000000000000004"),
            "nan": "NaN",
            "low": "-Infinity",
            "exact": Decimal("12345678901234567890.123456789"),
            "moment": "2026-03-01T12:00:00.250000Z",
            "day": "2026-03-01",
            "clock": "12:30:00",
            "span": "-P1DT2H0M1.5S",
            "id": "00000000-0000-0000-0000-000000000007",
            "raw": "a\\xFF",
            "list": [Decimal("1.5"), None, "Infinity"],
            "pair": [1, 2],
            "struct": {"at": "2026-03-01T00:00:00Z"},
            "map": {"1": "é"},
        }
    ]


@pytest.mark.parametrize("format", [Format.TABLE, Format.CSV, Format.MARKDOWN])
def test_text_formats_print_every_type(every_type, format):
    text = printed(*every_type, format)
    for expected in (str(2**127 - 1), "12345678901234567890.123456789", "NaN", "-Infinity", "12:00:00.25", "true"):
        assert expected in text


@pytest.mark.parametrize(
    ("format", "expected"),
    [("json", "[]\n"), ("csv", "a\n"), ("markdown", "| a |\n| --- |\n"), ("table", "a\n─\n")],
)
def test_no_rows(format, expected):
    assert printed(["a"], [], Format(format)) == expected


def test_json_keeps_columns_that_share_a_name():
    assert json.loads(printed(["a", "a", "a_1"], [(1, 2, 3)], Format.JSON)) == [{"a": 1, "a_2": 2, "a_1": 3}]


@seeded
@given(names, st.floats(allow_nan=False, allow_infinity=False))
def test_json_round_trips(name, number):
    text = printed([name], [([name, number],)], Format.JSON)
    assert json.loads(text) == [{name: [name, number]}]
    assert all(printable(line) == line for line in text.split("\n"))


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@SUM(A1)", "\tx", "\rx", " =1"])
def test_csv_defuses_text_but_not_numbers(text):
    written = printed([text, "b", "c", "d", "e"], [(text, -1, -0.5, Decimal("-2.50"), "a=b")], Format.CSV)
    assert list(csv.reader(io.StringIO(written, newline=""))) == [
        ["'" + text, "b", "c", "d", "e"],
        ["'" + text, "-1", "-0.5", "-2.50", "a=b"],
    ]


@seeded
@given(names)
@example("a\r=1")
def test_csv_keeps_each_value_in_its_cell(name):
    text = printed(["name", "n"], [(name, 1)], Format.CSV)
    assert list(csv.reader(io.StringIO(text, newline=""))) == [["name", "n"], [defuse(name), "1"]]


@seeded
@given(names)
@example("a\\|b")
@example("_a_ __b__ c_*d*_e")
def test_markdown_renders_a_name_as_its_text(name):
    tokens = MarkdownIt().enable(["table", "strikethrough"]).parse(printed(["a", "b"], [(name, "z")], Format.MARKDOWN))
    *_, cell, last = [token for token in tokens if token.type == "inline"]
    assert {child.type for child in cell.children} <= {"text"}
    assert "".join(child.content for child in cell.children).strip() == printable(name).strip()
    assert last.content == "z"


def test_markdown_leaves_snake_case_alone_and_aligns_numbers():
    text = printed(["kernel_name", "ms"], [("001_rms_norm", 1.5)], Format.MARKDOWN)
    assert text == "| kernel_name | ms |\n| --- | ---: |\n| 001_rms_norm | 1.5 |\n"


def test_table_aligns_by_display_width():
    rows = [("漢字", 1, 0.5), ("x", 100, 12.3456789), (None, None, 1.23456789e-7)]
    assert printed(["name", "n", "score"], rows, Format.TABLE).splitlines() == [
        "name    n        score",
        "────  ───  ───────────",
        "漢字    1     0.500000",
        "x     100    12.345679",
        "           1.23457e-07",
    ]


@pytest.mark.parametrize("stream", [io.StringIO, Terminal])
def test_table_interprets_nothing(stream, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    name = "[red]a[/] :smile: \x1b[2J\u202e\x9b\n"
    with redirect_stdout(stream()) as stream:
        print_fields(name, [Field(name, "name", is_numeric=False)], [{"name": name}])
    text = stream.getvalue()
    assert text.count(r"[red]a[/] :smile: \x1b[2J\u202e\x9b\n") == 3


def test_piped_table_never_wraps(monkeypatch):
    monkeypatch.setenv("COLUMNS", "20")
    assert printed(["a", "b"], [("word " * 99 + "end", 1)], Format.TABLE).splitlines()[2:] == ["word " * 99 + "end  1"]


def test_terminal_wraps_text_and_keeps_numbers(on_terminal):
    lines = on_terminal(["name", "n"], [("x漢" * 30, 1234567890123)], width=40).splitlines()
    assert max(map(cell_len, lines)) <= 40
    assert lines[2].endswith("  1234567890123")
    assert "".join(line.split()[0] for line in lines[2:]) == "x漢" * 30


@settings(seeded, max_examples=60)
@given(st.lists(st.integers(0, 10**12) | st.text("xy漢 ", max_size=60), min_size=1, max_size=6), st.integers(20, 100))
def test_a_terminal_of_any_width_loses_nothing(row, width):
    with mock.patch.dict(os.environ, COLUMNS=str(width), TERM="dumb"):
        text = printed(["name"] * len(row), [row], Format.TABLE, Terminal())
    assert [text.count(letter) for letter in "xy漢"] == [str(row).count(letter) for letter in "xy漢"]
    assert all(str(value) in text.split() for value in row if isinstance(value, int))


def test_terminal_too_narrow_for_the_numbers_gets_blocks(on_terminal):
    text = on_terminal(["a", "bb"], [(10**12, 10**13), (1, 2)], width=20)
    assert text == "a   1000000000000\nbb  10000000000000\n\na   1\nbb  2\n"


@pytest.mark.parametrize("format", Format)
def test_no_format_sends_an_escape_code_to_a_terminal(on_terminal, format):
    text = on_terminal(["name"], [("a\x1b[2J\x9b\u202ez",)], width=80, format=format)
    assert "2J" in text
    assert not set(text) & set("\x1b\x9b\u202e")


def test_json_stays_exact_on_an_ascii_terminal():
    class AsciiTerminal(Terminal):
        encoding = "ascii"

    text = printed(["name"], [("é😀",)], Format.JSON, AsciiTerminal())
    assert text.isascii()
    assert json.loads(text) == [{"name": "é😀"}]


@pytest.mark.parametrize("format", Format)
def test_ascii_locale(format):
    program = f"""
from pipeline.render.rows import Format, print_rows
print_rows(["name"], [("\\u6f22",)], Format({format.value!r}))
"""
    environment = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0", "PYTHONIOENCODING": ""}
    text = subprocess.check_output([sys.executable, "-c", program], env=environment, encoding="utf-8")
    assert ("\\u6f22" if format is Format.TABLE else "漢") in text


def test_printable_leaves_ordinary_writing_alone():
    text = "Zoë 漢字\u3000👩\u200d💻 C:\\dir"
    assert printable(text) == text


@pytest.mark.parametrize(
    ("ms", "expected"),
    [
        (1.5149, "1.51 ms"),
        (8, "8.00 ms"),
        (0.13021, "130.2 µs"),
        (0.008433, "8.43 µs"),
        (0.00042, "420 ns"),
        (0.99996, "1.00 ms"),
        (2500, "2.50 s"),
    ],
)
def test_spell_latency(ms, expected):
    assert spell_latency(ms) == expected


def test_only_the_whole_reason_collection_is_spelled_as_an_upload():
    assert spell_ineligible("collection") == "the parent of a collection upload"
    assert spell_ineligible("unknown_collection") == "unknown collection"
