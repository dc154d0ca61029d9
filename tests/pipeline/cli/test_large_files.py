from unittest import mock

import pytest


@pytest.mark.parametrize("command", ["load", "score"])
def test_a_file_that_is_too_large_for_the_memory_is_named(cli, demo_warehouse, tmp_path, command):
    (path := tmp_path / "huge.jsonl").write_text("{}")
    with mock.patch("sources.files.document.decode", side_effect=MemoryError):
        result = (cli if command == "load" else demo_warehouse)(command, path, expect=1)
    assert f"{path}: out of memory" in result.err
