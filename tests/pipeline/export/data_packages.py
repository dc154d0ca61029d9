"""What the datapackage.json of every format must hold."""

import hashlib
import json

import frictionless

from tests.support.sharing import files_of


def assert_has_data_package(out, snapshot):
    package, files = json.loads((out / "datapackage.json").read_text()), files_of(out)
    assert frictionless.Package.validate_descriptor(package).valid
    assert package["snapshot"] == snapshot and "NVIDIA" in package["credit"]
    for name in ("datapackage.json", "SHA256SUMS", ".pipeline-export", ".gitattributes"):
        del files[name]
    hashes = {name: f"sha256:{hashlib.sha256(content).hexdigest()}" for name, content in files.items()}
    assert {resource["path"]: resource["hash"] for resource in package["resources"]} == hashes
    tables = [table for one in package["resources"] for table in one.get("views", [one]) if "schema" in table]
    assert tables and all(field["type"] and field["description"] for one in tables for field in one["schema"]["fields"])
