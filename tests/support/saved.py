"""Save what a synthetic upstream would serve, as people save API replies."""

import json

from pipeline.demo.endpoints import Endpoints


def save(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"data": data}), encoding="utf-8")
    return path


def reply(upstream, path, holder=None, **query):
    """The `data` of one request, as a value of its own."""
    return json.loads(json.dumps(Endpoints(upstream, {k: str(v) for k, v in query.items()}, holder).get(path)))


def page(rows):
    return {"submissions": rows, "total": len(rows), "offset": 0, "limit": 50}


def save_snapshot(folder, upstream):
    """Every definition and every row, without boards."""
    for kernel_id, kernel in upstream.kernels.items():
        save(folder / "kernels" / f"{kernel_id}.json", kernel)
        save(folder / "submissions" / f"{kernel_id}.json", page(upstream.rows[kernel_id]))
    return folder
