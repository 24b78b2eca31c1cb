"""No request that Schemathesis derives from the OpenAPI schema ends in a server error."""

import json
import subprocess
import sys
from pathlib import Path

from tests.conftest import HOUSES

# Most requests go to a dataset that exists; deleting it, and replacing it, would end that.
CONFIG = """
request-timeout = 60

[parameters]
"path.name" = "houses"
"body.dataset" = "houses"

[[operations]]
include-operation-id = ["delete_dataset", "upload"]
parameters = { "path.name" = "other" }
"""


def test_no_generated_request_is_a_server_error(api, server, tmp_path):
    api.upload(b"".join(HOUSES.read_bytes().splitlines(True)[:30]), "houses", target="price")
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
    options = "--checks not_a_server_error --phases examples,fuzzing --max-examples 6 --seed 1"
    logged = server.log.stat().st_size
    run = subprocess.run(
        [*command, *options.split(), "--exclude-path-regex", "/tune$", "--no-color"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert run.returncode == 0, run.stdout + run.stderr
    log = server.log.read_bytes()[logged:]
    assert b"Traceback" not in log
    entries = map(json.loads, log.splitlines())
    served = {entry["route"] for entry in entries if entry.get("status") == 200}
    assert {"/predict", "/datasets/{name}/rows", "/datasets/{name}/evaluate"} <= served
