"""The adapters for KernelIndex, a site that republishes users' best results as hashed JSON manifests."""

from sources.source import Source

DEFAULT_BASE_URL = "https://kernelindex.com"
EXPORT_PATH = "/api/v1/exports/catalog.jsonl.zst"
SOURCE = Source(
    name="kernelindex",
    title="KernelIndex",
    short_title="KernelIndex",
    publisher="KernelIndex",
    home_url=DEFAULT_BASE_URL,
    result_url=DEFAULT_BASE_URL + "/api/v1/runs/{run_digest}",
    is_republisher=True,
)
