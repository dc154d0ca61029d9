"""Build the manifests (JSON descriptions of a run) and their digests (hashes) for each submission that lacks them.

A submission has to wait until its kernel's definition has been read.
"""

from functools import cache

import orjson
from duckdb import DuckDBPyConnection

from pipeline.normalize.rows import manifest_row
from pipeline.normalize.run_manifests import (
    environment_manifest,
    implementation_manifest,
    protocol_manifest,
    run_manifest,
)
from schemas.canonical import comparison_key
from schemas.records import Json
from warehouse import unhashed
from warehouse.facts import columns_of
from warehouse.loading import BulkLoader

_RUNS_PER_LOAD = 50_000  # Limits memory: the loader remembers every digest that it has not yet loaded.


def add_digests(connection: DuckDBPyConnection, loader: BulkLoader) -> None:
    suites = unhashed.suites(connection)
    for row in unhashed.republished_runs(connection):
        _complete_republished(row, suites[row["workload_digest"]], loader)
    for count, row in enumerate(unhashed.listed_runs(connection), 1):
        _hash_listed(row, suites[row["workload_digest"]], loader)
        if count % _RUNS_PER_LOAD == 0:
            loader.load_into(connection)
    loader.load_into(connection)


def _hash_listed(row: Json, suite: Json, loader: BulkLoader) -> None:
    protocol, environment = _shared_manifests(row["gpu"], row["stack_version"])
    implementation = manifest_row(implementation_manifest(row, suite), row["submission_id"])
    digests = {
        "workload_digest": row["workload_digest"],
        "implementation_digest": implementation["digest"],
        "protocol_digest": protocol["digest"],
        "environment_digest": environment["digest"],
    }
    run = manifest_row(run_manifest(row, digests), row["submission_id"])
    for manifest in (protocol, environment, implementation, run):
        loader.add_once("manifests", manifest["digest"], [manifest])
    _add_run(digests | {"content_id": row["content_id"], "run_digest": run["digest"]}, suite, loader)


def _complete_republished(row: Json, suite: Json, loader: BulkLoader) -> None:
    """Complete a run that came from KernelIndex, a site that republishes results, using the kernel's definition.

    That site's page for a run lacks the implementation manifest, and shows only the start of the comparison key.
    """
    implementation = manifest_row(implementation_manifest(row, suite), row["submission_id"])
    if implementation["digest"] == row["implementation_digest"]:
        loader.add_once("manifests", implementation["digest"], [implementation])
    _add_run({name: row[name] for name in row.keys() & columns_of("runs")}, suite, loader)


def _add_run(run: Json, suite: Json, loader: BulkLoader) -> None:
    operation = suite["operation_digest"]
    key = _key(
        operation, run["workload_digest"], run["protocol_digest"], run["environment_digest"], suite["correctness"]
    )
    loader.add("runs", run | {"operation_digest": operation, "comparison_key": key})


@cache
def _shared_manifests(gpu: str, stack: str) -> tuple[Json, Json]:
    return manifest_row(protocol_manifest(stack)), manifest_row(environment_manifest(gpu, stack))


@cache
def _key(operation: str, workload: str, protocol: str, environment: str, correctness: str) -> str:
    return comparison_key(
        operation=operation,
        workload=workload,
        protocol=protocol,
        environment=environment,
        correctness=orjson.loads(correctness),
    )
