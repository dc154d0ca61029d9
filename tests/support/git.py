"""Git, away from the user's own settings."""

import os
import shutil
import subprocess

import pytest

GIT_ENVIRONMENT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def git(folder, *arguments):
    program = shutil.which("git") or pytest.skip("there is no git")
    command = [program, "-C", folder, "-c", "user.name=test", "-c", "user.email=test@example.com", *arguments]
    done = subprocess.run(command, env=os.environ | GIT_ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout
