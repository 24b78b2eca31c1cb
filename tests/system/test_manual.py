"""The commands in the manual, and the examples in the OpenAPI schema, run as they are written."""

import re
import subprocess

import pytest

from tests.calls import ok
from tests.conftest import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
RUNNABLE = ("api", "changing", "choosing-k", "comparables", "publishing", "rows", "scores")
# A curl command with its continuation lines, and perhaps a comment with a part of its answer.
COMMAND = re.compile(r"^(curl .*(?:\n .*)*)(?:\n# … (.*))?", re.MULTILINE)


@pytest.mark.parametrize("page", ["README.md", *(f"docs/reference/{name}.md" for name in RUNNABLE)])
def test_the_curl_commands_run(server, api, page, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    api.upload((ROOT / "examples" / "houses.csv").read_bytes(), "houses", target="price")
    commands = COMMAND.findall((ROOT / page).read_text())
    assert commands
    for command, shown in commands:
        command = command.replace("localhost:8000", server.url).replace(
            "curl", "curl -sS --fail-with-body", 1
        )
        done = subprocess.run(["bash", "-c", command], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, (command, done.stdout, done.stderr)
        assert shown in done.stdout


def test_the_openapi_examples_run(api):
    document = ok(api.get("/openapi.json"))
    ran = set()
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            content = operation.get("requestBody", {}).get("content", {})
            if "text/csv" in content:
                body = {"content": content["text/csv"]["example"]}
            elif "application/json" in content:
                model = content["application/json"]["schema"]["$ref"].rpartition("/")[2]
                body = {"json": document["components"]["schemas"][model]["examples"][0]}
            else:
                continue
            version = api.get("/datasets/houses").json().get("version")
            query = {"target": "price"} if method == "put" else {}
            response = api.request(
                method, path.format(name="houses", version=version), params=query, **body
            )
            assert response.is_success, (method, path, response.text)
            ran.add(operation["operationId"])
    assert ran >= {"upload", "predict", "score_file", "append_rows", "evaluate", "tune"}


def anchors(page):
    """Return the fragments that GitHub gives to a page's headings."""
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
