"""Machines and volumes that are not like a developer's."""

import errno
import os
import resource
import shutil
import subprocess

import duckdb
import pytest

from tests.support.cli import Result
from tests.support.operations import assert_mirrors, fill, release_of


@pytest.fixture(autouse=True)
def filled(cli, stand_in):
    fill(cli, stand_in)


@pytest.mark.slow
@pytest.mark.parametrize("code", [errno.EPERM, errno.ENOTSUP])
def test_a_volume_that_refuses_chmod_and_utime_publishes(cli, upstream, monkeypatch, tmp_path, code):
    def refuse(*_, **__):
        raise OSError(code, os.strerror(code))

    for name in ("chmod", "fchmod", "utime"):
        monkeypatch.setattr(os, name, refuse)
    upstream.submit(1, 1, speedup=9)
    assert cli("ingest").out.startswith("Published")
    release = release_of(cli)
    assert cli("ingest").out.startswith("No news.") and release_of(cli) == release
    assert_mirrors(cli, upstream)
    cli("export", "--out", tmp_path / "tables")


@pytest.fixture(scope="module")
def many_cores(tmp_path_factory):
    """A library that makes a process count 64 cores."""
    path = tmp_path_factory.mktemp("cores") / "cores.so"
    source = """
        #define _GNU_SOURCE
        #include <dlfcn.h>
        #include <unistd.h>
        int get_nprocs(void) { return 64; }
        long sysconf(int name) {
            return name == _SC_NPROCESSORS_ONLN ? 64 : ((long (*)(int)) dlsym(RTLD_NEXT, "sysconf"))(name);
        }
    """
    compiler = shutil.which("cc") or pytest.skip("there is no C compiler")
    subprocess.run([compiler, "-shared", "-fPIC", "-xc", "-", "-o", path], input=source, text=True, check=True)
    return path


@pytest.mark.slow
@pytest.mark.parametrize("limit", [resource.RLIMIT_DATA, resource.RLIMIT_AS], ids=["ulimit -d", "ulimit -v"])
def test_64_cores_under_a_cap_of_512_mb(cli, upstream, many_cores, tmp_path, limit):
    upstream.submit(1, 1, speedup=9)
    cli.env["LD_PRELOAD"] = str(many_cores)
    for command in (["ingest"], ["export", "--out", tmp_path / "tables"]):
        process = cli.spawn(*command, preexec_fn=lambda: resource.setrlimit(limit, (512 * 10**6,) * 2))
        out, err = process.communicate()
        assert (Result(process.returncode, out, err).notices, process.returncode) == ([], 0)
    assert_mirrors(cli, upstream)


@pytest.mark.parametrize("error", [MemoryError(), duckdb.OutOfMemoryException("Out of Memory Error: failed\nHints")])
def test_running_out_of_memory_is_one_line_and_not_called_damage(cli, monkeypatch, tmp_path, error):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(duckdb, "connect", fail)
    for command in (["ingest"], ["status"], ["verify"], ["board", "1"], ["export", "--out", tmp_path / "tables"]):
        [line] = cli(*command, expect=1).logs
        assert "out of memory" in line["event"].lower()
