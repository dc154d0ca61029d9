"""As much of GitHub's runner as the workflow uses: its shell steps and its cache, on a clone of a local repository."""

import hashlib
import re
import resource
import shutil
import subprocess
import time
from pathlib import Path

import yaml

from tests.support.git import GIT_ENVIRONMENT, git

WORKFLOW = yaml.safe_load((Path(__file__).parents[2] / "deploy/collect.yml").read_text())
_BASH = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c"]


class Runner:
    def __init__(self, folder):
        self.origin, self.temp, self.cache = folder / "origin.git", folder / "temp", folder / "cache"
        self._clone = folder / "clone"
        self.context = {
            "github.event.repository.private": "true",
            "github.event_name": "schedule",
            "github.repository": "Synthetic/record",
        }
        self.seconds, self.cpu_seconds, self.output = {}, {}, {}  # Of each shell step of the last run.
        git(folder, "init", "--bare", self.origin)

    def commit(self, change):
        """Push what `change` does to a clone, as an operator would."""
        self._check_out()
        change(self._clone)
        for step in (["add", "--all"], ["commit", "--message", "Change"], ["push", "origin", "HEAD"]):
            git(self._clone, *step)

    def run(self, environment, *, skip=("Install",), lose_push_of=None, **variables):
        """Returns the names of the steps that failed. `variables` replace those of the workflow's `env`."""
        self._check_out()
        variables, failed = WORKFLOW["env"] | variables, []
        environment = environment | GIT_ENVIRONMENT | variables
        context = self.context | {f"env.{name}": value for name, value in variables.items()}
        context["secrets.PIPELINE_WEBHOOK_URL"] = environment.pop("PIPELINE_WEBHOOK_URL", "")
        self.seconds, self.cpu_seconds, self.output = {}, {}, {}
        for step in WORKFLOW["jobs"]["collect"]["steps"]:
            condition = step.get("if", "True")
            if (failed and "cancelled()" not in condition) or not _holds(condition, context):
                continue
            if step.get("uses", "").startswith("actions/cache/"):
                self._use_cache(step)
            elif "run" in step and step["name"] not in skip:
                push_url = self.temp / "nowhere" if step["name"] == lose_push_of else self.origin
                git(self._clone, "remote", "set-url", "--push", "origin", push_url)
                failed += [] if self._succeeds(step, environment, context) else [step["name"]]
        return failed

    def committed(self):
        """Every byte that was ever pushed."""
        return subprocess.check_output(["git", "-C", self.origin, "cat-file", "--batch-all-objects", "--batch"])

    def save_cache(self, top):
        """As if a run had left the data directory under `top`."""
        [step] = (step for step in WORKFLOW["jobs"]["collect"]["steps"] if "cache/save" in step.get("uses", ""))
        shutil.rmtree(self.cache, ignore_errors=True)
        _copy(step["with"]["path"].split(), top, self.cache / _cache_key(step, top))

    def _use_cache(self, step):
        if "cache/save" in step["uses"]:
            self.save_cache(self._clone)
        else:
            _copy(step["with"]["path"].split(), self.cache / _cache_key(step, self._clone), self._clone)

    def _check_out(self):
        for folder in (self._clone, self.temp):
            shutil.rmtree(folder, ignore_errors=True)
        self.temp.mkdir()
        git(self.temp, "clone", "--depth=1", self.origin.as_uri(), self._clone)

    def _succeeds(self, step, environment, context):
        outputs = self.temp / "outputs"
        outputs.write_text("")
        environment = environment | {name: context[value.strip("${} ")] for name, value in step.get("env", {}).items()}
        environment |= {"RUNNER_TEMP": str(self.temp), "GITHUB_OUTPUT": str(outputs)}
        started, cpu_before = time.perf_counter(), _cpu_of_children()
        done = subprocess.run([*_BASH, step["run"]], cwd=self._clone, env=environment, capture_output=True, text=True)
        self.seconds[step["name"]] = time.perf_counter() - started
        self.cpu_seconds[step["name"]] = _cpu_of_children() - cpu_before
        self.output[step["name"]] = done.stdout + done.stderr
        context[f"steps.{step.get('id')}.outcome"] = "failure" if done.returncode else "success"
        for name, value in (line.split("=") for line in outputs.read_text().splitlines()):
            context[f"steps.{step['id']}.outputs.{name}"] = value
        return done.returncode == 0


def _cpu_of_children():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _holds(condition, context):
    text = condition.strip("${} ").replace("!cancelled()", "True").replace("&&", "and").replace("||", "or")
    return eval(re.sub(r"\b\w+(\.\w+)+", lambda name: repr(context.get(name[0])), text))


def _cache_key(step, top):
    pattern = re.search(r"hashFiles\('(.*)'\)", step["with"]["key"])[1]
    files = sorted(path for path in top.glob(f"{pattern}/*") if path.is_file())
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def _copy(names, source, target):
    for name in names:
        if (source / name).exists():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            subprocess.run(["cp", "-a", source / name, target / name], check=True)
