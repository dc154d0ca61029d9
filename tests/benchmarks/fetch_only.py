"""The floor: fetch and parse the replies that dlt loads, one after another, and keep nothing.

Prints the number of submissions listed, to which the loaders are held.
"""

import sys

import httpx


def fetch(base_url):
    listed = 0
    with httpx.Client(base_url=base_url, timeout=60) as client:

        def get(path, **query):
            return client.get(path, params=query).raise_for_status().json()["data"]

        for kernel in get("/kernels")["kernels"]:
            get(f"/kernels/{kernel['id']}")
            offset, total = 0, 1
            while offset < total:
                page = get("/submissions", kernel_id=kernel["id"], limit=50, offset=offset)
                listed += len(page["submissions"])
                offset, total = offset + 50, page["total"]
            for gpu in kernel["gpu_types"]:
                for stack in ("v1.0", "v1.1"):
                    get(f"/leaderboard/kernel/{kernel['id']}/{gpu}", evaluation_stack_version=stack)
    return listed


if __name__ == "__main__":
    print(fetch(sys.argv[1]))
