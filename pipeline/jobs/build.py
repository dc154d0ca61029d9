"""Turn staged facts into a finished draft: load them, hash the new runs, and build the SQL models."""

from concurrent.futures import ThreadPoolExecutor, wait

from duckdb import DuckDBPyConnection

from pipeline.normalize.digests import add_listed_digests, add_republished_digests
from warehouse.cursors import cursor_of
from warehouse.loading import Staging
from warehouse.models import build_models


def build(connection: DuckDBPyConnection, staging: Staging) -> None:
    staging.load_into(connection)
    add_republished_digests(connection, staging)
    # Only views read the digests of listed runs, so they are hashed while the tables are built.
    with cursor_of(connection) as cursor, ThreadPoolExecutor(1) as pool:
        models = pool.submit(build_models, cursor)
        try:
            add_listed_digests(connection, staging)
            models.result()
        except BaseException:
            while wait([models], timeout=0.01).not_done:
                cursor.interrupt()
            raise
