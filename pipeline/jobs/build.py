"""Turn staged facts into a finished draft: load them, hash the new runs, and build the SQL models."""

from concurrent.futures import ThreadPoolExecutor, wait

from duckdb import DuckDBPyConnection

from pipeline.normalize.digests import stage_listed_digests, stage_republished_digests
from warehouse.cursors import cursor_of
from warehouse.models import build_models
from warehouse.staging import Staging


def build(connection: DuckDBPyConnection, staging: Staging) -> None:
    staging.load_into(connection)
    stage_republished_digests(connection, staging)
    staging.load_into(connection)
    # Only views read the digests of listed runs, so Python hashes them while DuckDB builds the tables.
    with cursor_of(connection) as cursor, ThreadPoolExecutor(1) as pool:
        models = pool.submit(build_models, cursor)
        try:
            stage_listed_digests(connection, staging)
            staging.load_into(connection)
            models.result()
        except BaseException:
            while wait([models], timeout=0.01).not_done:
                cursor.interrupt()
            raise
