"""The adapters for KernelIndex, which republishes the top results of each definition with their manifests."""

DEFAULT_BASE_URL = "https://kernelindex.com"
EXPORT_PATH = "/api/v1/exports/catalog.jsonl.zst"
SOURCE = "kernelindex"
