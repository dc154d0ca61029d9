"""The formats of an export. They are kept apart from their writers, so that the command line starts fast."""

from enum import StrEnum


class ExportFormat(StrEnum):
    PARQUET = "parquet"
    CSV = "csv"
    DUCKDB = "duckdb"
    MANIFESTS = "manifests"
