"""Traces: the JSON lines that NVIDIA's open-source harness writes when it runs a solution locally."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from schemas.api import KernelName
from schemas.manifests import Integer
from schemas.validation import Input, Measure, Name, Text

PASSED = "PASSED"

_DATA_CENTRE_GPU = re.compile(r"\b(?:A|G?[BH])\d{3}\b")
_LOCKED_CLOCKS = re.compile(r"\s*Clocks locked: *(yes|no)\b", re.IGNORECASE)
_ByName = BeforeValidator(lambda value: value.get("name", value) if isinstance(value, dict) else value)


@dataclass(frozen=True, slots=True)
class TraceCase:
    """One line of a trace: one attempt (a trial) at running a solution on one input shape (a case)."""

    definition: str
    solution: str | None
    axes: dict[str, int]  # The variable axes only, as spelled in the trace.
    status: str | None  # None if the case was never evaluated.
    latency_ms: float | None  # Positive if the status is PASSED, else None.
    gpu: str | None  # As the leaderboard spells it, such as B200.
    hardware: str | None  # As the trace spells it.
    line: int  # The line in the file. For traces passed as Python values, the position in the list, from 1.
    has_locked_clocks: bool | None = None  # None if the trial's log does not say.
    uuid: str | None = None  # The harness's id for the case.
    failure_log: str | None = None  # The log of a trial that did not pass.


class TraceWorkload(Input):
    axes: dict[Text, Integer]
    uuid: Any = None  # Any value is accepted, since it is only compared with the uuids of other trials.


class TraceEnvironment(Input):
    hardware: Text | None = None


class TracePerformance(Input):
    latency_ms: Annotated[Measure, Field(gt=0)]


class TraceEvaluation(Input):
    status: Name
    performance: TracePerformance | None = None
    environment: TraceEnvironment | None = None
    log: Any = None  # Whatever the solution printed, so it is not checked.

    @property
    def has_locked_clocks(self) -> bool | None:
        """Whether the GPU's clocks were locked. The log begins with this only if the harness was asked to lock them."""
        said = _LOCKED_CLOCKS.match(self.log) if isinstance(self.log, str) else None
        return said[1].lower() == "yes" if said else None

    @model_validator(mode="before")
    @classmethod
    def _time_only_what_passed(cls, raw: Any) -> Any:
        if not isinstance(raw, dict) or not isinstance(raw.get("status"), str):
            return raw
        status = raw["status"].strip().upper()
        return raw | {"status": status, "performance": raw.get("performance") if status == PASSED else None}

    @model_validator(mode="after")
    def _is_timed(self) -> Self:
        if self.status == PASSED and self.performance is None:
            raise ValueError("the case passed but has no performance.latency_ms")
        return self


class TraceLine(Input):
    definition: Annotated[KernelName, _ByName]
    solution: Annotated[Text | None, _ByName] = None
    workload: TraceWorkload
    evaluation: TraceEvaluation | None = None


@lru_cache
def gpu_name(hardware: str) -> str:
    """`B200` for `NVIDIA B200` or `NVIDIA_B200`, and `H100` for `NVIDIA H100 80GB HBM3`."""
    words = " ".join(hardware.upper().replace("_", " ").split())
    model = _DATA_CENTRE_GPU.search(words)
    return model[0] if model else words.removeprefix("NVIDIA ")
