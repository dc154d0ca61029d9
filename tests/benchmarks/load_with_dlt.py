"""The yardstick: definitions, submissions and kernel boards into DuckDB with dlt. No manifests and no ranks."""

import os
import sys
from pathlib import Path


def load(base_url, directory):
    os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"
    os.environ["DLT_DATA_DIR"] = str(directory / "dlt")

    import dlt
    from dlt.sources.helpers.rest_client import RESTClient
    from dlt.sources.helpers.rest_client.paginators import OffsetPaginator

    client = RESTClient(base_url=base_url)

    def get(path, **query):
        return client.get(path, params=query).json()["data"]

    kernels = get("kernels")["kernels"]

    # Left to unnest signatures, dlt makes a table for every argument name and takes many minutes.
    @dlt.resource(primary_key="id", write_disposition="merge", max_table_nesting=0)
    def definitions():
        for kernel in kernels:
            yield get(f"kernels/{kernel['id']}")

    @dlt.resource(primary_key="id", write_disposition="merge")
    def submissions():
        for kernel in kernels:
            yield from client.paginate(
                "submissions",
                params={"kernel_id": kernel["id"]},
                paginator=OffsetPaginator(limit=50, total_path="data.total"),
                data_selector="data.submissions",
            )

    @dlt.resource(primary_key=("kernel_id", "gpu_type", "evaluation_stack_version"), write_disposition="merge")
    def boards():
        for kernel in kernels:
            for gpu in kernel["gpu_types"]:
                for stack in ("v1.0", "v1.1"):
                    yield get(f"leaderboard/kernel/{kernel['id']}/{gpu}", evaluation_stack_version=stack)

    destination = dlt.destinations.duckdb(str(directory / "warehouse.duckdb"))
    pipeline = dlt.pipeline("benchmark", destination=destination, dataset_name="loaded")
    pipeline.run([definitions, submissions, boards], loader_file_format="jsonl")


if __name__ == "__main__":
    directory = Path(sys.argv[2])
    directory.mkdir(parents=True, exist_ok=True)
    load(sys.argv[1], directory)
