"""The tables on terminals that are narrow, or know only ASCII."""

import json
import os
import pty
from contextlib import suppress

import pytest


def on_terminal(story, *arguments, columns=80, encoding="utf-8"):
    """The lines that a command shows, up to its footnotes."""
    cli = story.cli.sibling("data")
    cli.env |= {"COLUMNS": str(columns), "TERM": "dumb", "LINES": "25", "PYTHONIOENCODING": encoding}
    screen, terminal = pty.openpty()
    cli.spawn(*arguments, stdout=terminal).communicate()
    os.close(terminal)
    shown = b""
    with os.fdopen(screen, "rb", buffering=0) as stream, suppress(OSError):  # Linux ends it with an error.
        while chunk := stream.read(4096):
            shown += chunk
    return shown.decode(encoding).split("\r\n\r\n")[0].splitlines()


def test_headroom_keeps_each_definition_to_one_line(story):
    *rows, remark = on_terminal(story, "headroom", 1)[3:]
    assert len(rows) == 4
    assert all(len(row) <= 80 and "…" in row for row in rows)
    assert remark == "No room for: Latency, Own gain."


@pytest.mark.parametrize(
    ("columns", "dropped"), [(80, "Faster, Submitted"), (56, "Recomputed, Speedup, Faster, Submitted")]
)
def test_a_board_gives_up_its_minor_columns_and_stays_a_table(story, columns, dropped):
    _, heading, *rows, remark = on_terminal(story, "board", 1, columns=columns)
    assert heading.split()[:3] == ["Rank", "User", "Score"]
    assert max(map(len, rows)) <= columns
    assert remark == f"No room for: {dropped}."


def test_our_symbols_have_ascii_substitutes(story):
    shown = "\n".join(on_terminal(story, "board", 3, "--gpu", "B200", columns=120, encoding="ascii"))
    assert " - B200 - " in shown and "1.09x" in shown
    assert "\\" not in shown


def test_a_manifest_keeps_its_value_on_an_ascii_terminal(story):
    arguments = ["show", story.ids.cheat, "--manifest"]
    assert json.loads("".join(on_terminal(story, *arguments, encoding="ascii"))) == story.cli(*arguments).rows
