"""The page for teams shows what its commands print on the demo's data."""

import doctest
import io
import os
import re
import shlex
from pathlib import Path
from unittest import mock

from tests.support.cli import CHECKOUT
from tests.support.operations import start_from
from tests.support.webhook import listening

PAGE = CHECKOUT / "docs/teams.md"
# A command goes on over further lines while a quote is open.
EXAMPLE = re.compile(r'^```console\n\$ ((?:[^"\n]|"[^"]*")*)\n(.*?)^```', re.M | re.S)


def shell(cli, line):
    """What a line prints. It may use `< FILE`, `> FILE` and `|| echo TEXT`."""
    words = shlex.split(line)
    end = next((index for index, word in enumerate(words) if word in ("<", ">", "||")), len(words))
    after = dict(zip(words[end:], words[end + 1 :], strict=False))
    with Path(after.get("<", os.devnull)).open("rb") as file, mock.patch("sys.stdin", io.TextIOWrapper(file)):
        result = cli(*words[1:end], expect=1 if "||" in after else 0)
    if ">" in after:
        Path(after[">"]).write_text(result.out, encoding="utf-8")
        return ""
    return result.out + (after["echo"] + "\n" if "||" in after else "")


def test_every_example_prints_what_the_page_shows(demo_warehouse, cli, tmp_path, monkeypatch):
    page = PAGE.read_text(encoding="utf-8")
    examples = EXAMPLE.findall(page)
    assert len(examples) == page.count("```console")
    assert [line.split()[1] for line, _ in (examples[0], examples[-1])] == ["kernel", "notify"]
    start_from(cli, demo_warehouse)
    monkeypatch.chdir(tmp_path)
    with listening(cli):
        for line, shown in examples:
            assert shell(cli, line) == shown, line

    [session] = re.findall(r"^```pycon\n(.*?)^```", page, re.M | re.S)
    monkeypatch.setenv("PIPELINE_DATA_DIR", str(cli.data_dir))
    failed, tried = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(session, {}, PAGE.name, None, 0))
    assert tried and not failed
