"""Print constraints.txt, but with each dependency of pyproject.toml at its lower bound. Every one must have one."""

import tomllib
from pathlib import Path

dependencies = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
lines = Path("constraints.txt").read_text(encoding="utf-8").lower().splitlines()
versions = dict(line.split("==") for line in lines if not line.startswith("#"))
versions |= dict(dependency.split(">=") for dependency in dependencies)
del versions["pydantic_core"]  # Each pydantic takes exactly one.
print("\n".join(f"{name}=={version}" for name, version in versions.items()))
