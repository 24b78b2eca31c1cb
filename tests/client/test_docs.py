"""The examples in the manuals of the client, the command line and V2 run as they are written."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import ROOT


@pytest.mark.parametrize("page", ["client.md", "cli.md", "kserve.md"])
def test_the_examples_run(page, server, api, tmp_path, monkeypatch):
    text = (
        (ROOT / "docs/reference" / page)
        .read_text()
        .replace("localhost:8000", f"localhost:{server.port}")
    )
    examples = re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert examples
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("VIZINHO_URL", server.url)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {}
    for language, code in examples:
        if language == "sh":
            subprocess.run(["sh", "-ec", code], check=True)
        else:
            exec(code, names)
