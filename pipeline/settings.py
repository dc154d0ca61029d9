"""How to reach the sources."""

from dataclasses import dataclass, field

from schemas.limits import DEFAULT_TIMEOUT_SECONDS
from sources.kernelindex import DEFAULT_BASE_URL as KERNELINDEX_URL
from sources.sol_execbench import DEFAULT_BASE_URL


@dataclass(frozen=True)
class Network:
    base_url: str = DEFAULT_BASE_URL
    kernelindex_url: str = KERNELINDEX_URL
    rate: float = 8  # Requests a second over all connections; 0 lifts the limit.
    retries: int = 5
    timeout: float = DEFAULT_TIMEOUT_SECONDS  # Seconds to wait for a reply.
    token: str | None = field(default=None, repr=False)
