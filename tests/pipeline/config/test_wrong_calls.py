"""Calls that cannot work, for a wrong type or a wrong operating system, end in one clear line."""

import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest

import pipeline
from pipeline.config.argument_types import texts_of

NO_SERVERS = {"base_url": "no-server", "kernelindex_url": "no-server"}


@pytest.mark.parametrize(
    ("function", "name", "value"),
    [
        (pipeline.connect, "data_dir", 5),
        (pipeline.ingest, "data_dir", b"data"),
        (pipeline.ingest, "kernels", None),
        (pipeline.ingest, "kernels", True),
        (pipeline.ingest, "kernels", b"1"),
        (pipeline.ingest, "kernels", [1, 2.5]),
        (pipeline.ingest, "full", "false"),
        (pipeline.ingest, "max_age", 24),
        (pipeline.ingest, "token", b"hunter2"),
        (pipeline.ingest, "base_url", Path("api")),
        (pipeline.ingest, "timeout", timedelta(seconds=5)),
        (pipeline.backfill, "since", 0),
        (pipeline.backfill, "until", 20260801),
        (pipeline.backfill, "source", ["kernelindex"]),
        (pipeline.load, "paths", None),
        (pipeline.load, "paths", ["rows.json", 3]),
        (pipeline.load, "as_of", 1.8e9),
    ],
)
def test_a_wrong_type_is_wrong_usage_and_starts_no_job(cli, function, name, value):
    arguments = {"data_dir": cli.data_dir} | ({} if function is pipeline.connect else NO_SERVERS)
    arguments |= {"paths": "rows.json"} if function is pipeline.load else {}
    with pytest.raises(pipeline.UsageError, match=f"^{name} takes .*, not [a-zA-Z]+$"):
        function(**arguments | {name: value})
    assert not cli.data_dir.exists()


def test_one_value_or_any_iterable_of_them_is_taken():
    assert (texts_of("kernels", 7), texts_of("kernels", iter([7, "norm"]))) == (["7"], ["7", "norm"])
    assert (texts_of("paths", "a b"), texts_of("paths", {Path("a")})) == (["a b"], ["a"])


WITHOUT_UNIX = """
import sys
sys.modules.update(fcntl=None, resource=None)
import pipeline
for call in (pipeline.connect, pipeline.ingest, pipeline.backfill, lambda: pipeline.load("rows.json")):
    try:
        call()
    except pipeline.PipelineError as error:
        print(error)
import pipeline.__main__
"""


def test_without_the_modules_that_windows_lacks_it_says_what_it_needs(cli):
    command = [sys.executable, "-c", WITHOUT_UNIX, "demo"]
    result = subprocess.run(command, env=cli.environment(), capture_output=True, text=True)
    lines = (result.stdout + result.stderr).splitlines()
    assert (result.returncode, ["needs Linux, macOS or WSL" in line for line in lines]) == (1, [True] * 5)
