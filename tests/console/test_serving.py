"""The way to the console, its static files, and the API reference."""

import pytest
from playwright.sync_api import expect

from bench.servers import Server
from tests.calls import refusal
from tests.console.driver import HOUSES, described


@pytest.mark.parametrize("path", ["/", "/docs", "/static/index.html"])
def test_pages_allow_scripts_and_calls_from_this_server_only(api, path):
    policy = api.get(path).headers["content-security-policy"].split("; ")
    assert {"default-src 'none'", "script-src 'self'", "connect-src 'self'"} <= set(policy)


def test_the_charting_library_is_compressed_and_sent_once(api):
    first = api.get("/static/plotly/plotly.min.js")
    assert first.num_bytes_downloaded < len(first.content) / 2
    assert api.get(first.url, headers={"If-None-Match": first.headers["etag"]}).status_code == 304


@pytest.mark.parametrize("path", ["absent.js", "plotly/", "%2e%2e/settings.py", "a%00b"])
def test_nothing_else_is_served(api, path):
    refusal(api.get(f"/static/{path}"), 404)


def test_try_it_out_predicts(console, api):
    api.upload(HOUSES, "houses", target="price")
    console.page.goto(f"{console.url}/docs#/predictions/predict")
    console.button("Try it out").click()
    console.button("Execute").click()
    expect(console.page.locator(".live-responses-table")).to_contain_text('"predictions"')


def test_try_it_out_uploads_a_form(console, api):
    console.page.goto(f"{console.url}/docs#/datasets/upload_form")
    console.button("Try it out").click()
    file = {"name": "houses.csv", "mimeType": "text/csv", "buffer": HOUSES}
    console.page.locator("input[type=file]").set_input_files(file)
    console.button("Execute").click()
    expect(console.page.locator(".live-responses-table")).to_contain_text('"rows": 240')
    assert described(api, "my-table")["target"] == "price"


def test_the_greeting_is_the_last_line_of_the_start(tmp_path):
    with Server(tmp_path, greeting=True, access_log=False) as server:
        last = server.log.read_text().splitlines()[-1]
    assert last.startswith(f"Open http://localhost:{server.port}/ in a browser")
