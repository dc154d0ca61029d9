"""Each reader's starting page shows what its commands print on the demo's data."""

import doctest
import io
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from unittest import mock

from pipeline.demo.server import StandIn
from pipeline.demo.synthetic import generate
from tests.support.cli import CHECKOUT
from tests.support.operations import start_from
from tests.support.webhook import listening

# A command goes on over further lines while a quote is open.
EXAMPLE = re.compile(r'^```console\n\$ ((?:[^"\n]|"[^"]*")*)\n(.*?)^```', re.M | re.S)


def git(*arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


def shell(cli, line):
    """What a line prints. It may use `< FILE`, `> FILE`, `|| echo TEXT` and a leading `git ... &&`."""
    if line.startswith("git "):
        first, line = line.split(" && ")
        git(*shlex.split(first)[1:])
    words = shlex.split(line)
    end = next((index for index, word in enumerate(words) if word in ("<", ">", "||")), len(words))
    after = dict(zip(words[end:], words[end + 1 :], strict=False))
    with Path(after.get("<", os.devnull)).open("rb") as file, mock.patch("sys.stdin", io.TextIOWrapper(file)):
        result = cli(*words[1:end], expect=1 if "||" in after else 0)
    if ">" in after:
        Path(after[">"]).write_text(result.out, encoding="utf-8")
        return ""
    return result.out + (after["echo"] + "\n" if "||" in after else "")


def follow(name, cli):
    """Runs a page's commands in order, and returns the page. In the output shown, `...` stands for any text."""
    page = (CHECKOUT / "docs" / name).read_text(encoding="utf-8")
    examples = EXAMPLE.findall(page)
    assert len(examples) == page.count("```console") >= 5
    for line, shown in examples:
        printed = shell(cli, line)
        pattern = ".*".join(map(re.escape, shown.split("...")))
        assert re.fullmatch(pattern, printed, re.S), f"{line}\n{printed}"
    return page


def test_the_page_for_analysts(demo_warehouse, cli, tmp_path, monkeypatch):
    start_from(cli, demo_warehouse)
    origin, clone = tmp_path / "origin", tmp_path / "clone"
    shutil.copytree(cli.data_dir / "archive", origin / "collector/archive")
    git("init", origin)
    git("-C", origin, "add", ".")
    git("-C", origin, "commit", "-m", "Collect")
    git("clone", origin, clone)
    monkeypatch.chdir(clone)
    follow("analysts.md", cli)
    assert cli("standings", "--data-dir", "collector").out == cli("standings").out


def test_the_page_for_operators(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with StandIn(generate()).serving() as url:
        cli.env["PIPELINE_BASE_URL"] = url
        follow("operators.md", cli)
    assert Path("site/index.html").is_file()


def test_the_page_for_teams(demo_warehouse, cli, tmp_path, monkeypatch):
    start_from(cli, demo_warehouse)
    monkeypatch.chdir(tmp_path)
    with listening(cli):
        page = follow("teams.md", cli)

    [session] = re.findall(r"^```pycon\n(.*?)^```", page, re.M | re.S)
    monkeypatch.setenv("PIPELINE_DATA_DIR", str(cli.data_dir))
    failed, tried = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(session, {}, "teams.md", None, 0))
    assert tried and not failed
