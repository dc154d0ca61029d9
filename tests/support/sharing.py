"""Warehouses for the tests of both the report and the exports."""

import gzip
import re
from base64 import b64decode
from datetime import datetime, timedelta

from pipeline.demo.server import StandIn
from pipeline.demo.synthetic import generate
from tests.support.cli import Cli

# User 1 has the first name, and so on.
HOSTILE_NAMES = [
    "<script>document.title='taken'</script>",
    '"><img src=x onerror=alert(1)>',
    "a | b, \"c\" 'd' {{ 7 * 7 }}",
    "=cmd|' /C calc'!A0",
    "\u3000@SUM(1)",
    "../../outside",
    "\x1b[31mred\x1b]0;title\x07\u202egnp",
    "line\nbreak\r\u2028tab\t",
    "W" * 900,
    "合成用户",
    "synthetic-twin",
    "Synthetic_Twin",
    "synthetic-twin ",
    "-1",
]
HOSTILE_DEFINITION = "../<b>bold</b>_'kernel'"


def hostile_warehouse(data_dir):
    upstream = generate(kernels=2, submissions=0)
    upstream.kernels[2] |= {"name": HOSTILE_DEFINITION, "description": "</p><script>alert(1)</script>"}
    for user_id, name in enumerate(HOSTILE_NAMES, start=1):
        upstream.usernames[user_id] = name
        for kernel_id in upstream.kernels:
            upstream.submit(kernel_id, user_id, datetime(2026, 8, 1) + timedelta(user_id), speedup=1 + user_id / 20)
    upstream.disqualify(upstream.submit(1, 1, datetime(2026, 9, 1), speedup=3), reason="<iframe src=x>")
    with StandIn(upstream).serving() as url:
        cli = Cli(data_dir, {"PIPELINE_BASE_URL": url})
        cli("ingest")
    return cli


def files_of(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def unpacked(text):
    """A file of the report, with the data that is packed in it spelled out."""
    return re.sub(r'(?<=")H4sI[\w+/=]+', lambda packed: gzip.decompress(b64decode(packed[0])).decode(), text)
