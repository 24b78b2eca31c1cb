"""The commands in the manual, and the examples in the OpenAPI schema, run as they are written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from bench.servers import Server
from tests.calls import ok
from tests.conftest import ROOT, need
from tests.console.driver import API_KEY, other_site

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]
RUNNABLE = [
    "../README", "guides/house-prices", "guides/rare-class",
    "reference/api", "reference/changing", "reference/cli", "reference/client",
    "reference/comparables", "reference/kserve", "reference/publishing", "reference/rows",
    "reference/scores", "reference/tuning",
]  # fmt: skip
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
# Some code, then comments that each show a part of what it prints.
STEP = re.compile(r"((?:^[^#].*\n|^\n)+)((?:^#.*\n)*)", re.MULTILINE)
ASSIGNMENT = re.compile(r"^[A-Z]+='.*'\n", re.MULTILINE)
STOP_AT_ERRORS = 'set -eo pipefail; curl() { command curl -sS --fail-with-body "$@"; }\n'


@pytest.fixture
def follow(tmp_path, monkeypatch, capfd):
    """Run a page's shell and Python blocks against a server, and return its other blocks."""
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    def follow(page, server):
        monkeypatch.setenv("VIZINHO_URL", server.url)
        text = (DOCS / f"{page}.md").read_text().replace(":8000", f":{server.port}")
        blocks, names = BLOCK.findall(text), {}
        runnable = [one for one in blocks if one[0] in ("sh", "python") and one[1] != "make run\n"]
        assert runnable
        preamble = STOP_AT_ERRORS + "".join(ASSIGNMENT.findall(text))
        for language, block in runnable:
            for code, comments in STEP.findall(block):
                if language == "sh":
                    subprocess.run(["bash", "-c", preamble + code], check=True)
                else:
                    exec(code, names)
                printed = " ".join(capfd.readouterr().out.split())
                for shown in comments.splitlines():
                    assert " ".join(shown.lstrip("# …").split()) in printed, code
        return dict(blocks)

    return follow


@pytest.mark.parametrize("page", RUNNABLE)
def test_the_examples_print_what_the_page_shows(follow, server, api, page):
    api.upload((ROOT / "examples" / "houses.csv").read_bytes(), "houses", target="price")
    follow(page, server)


@pytest.mark.usefixtures("api", "embedding_model")
def test_the_guide_to_routing_messages(follow, server):
    follow("guides/routing-messages", server)


def test_the_guide_to_a_web_page(follow, tmp_path, monkeypatch):
    need(chromium := shutil.which("chromium"), "Chromium")
    monkeypatch.setenv("VIZINHO_API_KEY", API_KEY)
    keys = {"api_key": API_KEY, "predict_key": "key-for-the-price-page"}
    with (
        other_site(tmp_path) as site,
        Server(tmp_path, cors_origins=site, **keys) as server,
        sync_playwright() as playwright,
    ):
        (tmp_path / "index.html").write_text(follow("guides/web-page", server)["html"])
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto(site)
        page.get_by_role("button").click()
        expect(page.get_by_role("status")).to_have_text("603400")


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


def test_the_readme_links_to_every_page():
    linked = {ROOT / path for path in re.findall(r"\]\(([^)#]+)\)", PAGES[0].read_text())}
    assert set(PAGES[1:]) <= linked


def test_the_route_table_has_every_route_and_no_other(api):
    text = (DOCS / "reference/api.md").read_text()
    listed = set()
    for cell in re.findall(r"^\| (`[A-Z]+[ `][^|]*)\|", text.split("\n## ")[1], re.MULTILINE):
        for methods, path in re.findall(r"([^/]+) (/[^`]+)", cell):
            listed |= {(method.lower(), path) for method in re.findall("[A-Z]+", methods)}
    paths = ok(api.get("/openapi.json"))["paths"]
    served = {(method, path) for path in paths for method in paths[path]}
    assert listed == {(method, path) for method, path in served if not path.startswith("/v2")}
