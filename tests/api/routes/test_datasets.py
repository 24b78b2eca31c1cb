"""Creating, describing, changing and deleting datasets."""

import asyncio

import httpx
import pytest

from tests.calls import ok, refusal
from tests.conftest import HOUSES
from vizinho.api import create_app
from vizinho.settings import Settings

TABLE = HOUSES.read_bytes()
HOUSE = {"area": 80, "bedrooms": 2, "district": "Pinheiros"}


def test_a_version_is_never_reused(api):
    def put():
        return api.put("/datasets/life?target=price", content=TABLE)

    created, replaced = put(), put()
    assert (created.status_code, replaced.status_code) == (201, 200)
    assert ok(api.get("/datasets")) == {"datasets": [ok(replaced)]}
    assert api.delete("/datasets/life").status_code == 204
    for gone in (api.get("/datasets/life"), api.delete("/datasets/life"), api.ask([HOUSE], "life")):
        assert "life" in refusal(gone, 404)
    assert [ok(response)["version"] for response in (created, replaced, put())] == [1, 2, 4]


def test_the_description_shows_the_guesses(api):
    described = api.upload(
        "user_id,size,colour,y\n7,1,red,a\n8,,blue,b\n9,3,red,\n4,5,red,a\n", target="y"
    )
    assert (described["rows"], described["task"]) == (3, "classification")
    assert [(c["name"], c["kind"], c.get("missing")) for c in described["columns"]] == [
        ("user_id", "ignored", None),
        ("size", "number", 1),
        ("colour", "category", 0),
    ]
    assert set(described["columns"][2]["values"]) == {"red", "blue"}
    assert described["settings"] == {
        "k": 2,
        "weights": "uniform",
        "aggregator": "mean",
        "metric": "euclidean",
        "scaling": "standard",
    }
    assert any("line 4" in note for note in described["notes"])


def test_a_table_without_a_target_is_told_its_columns(api):
    assert "bedrooms" in refusal(api.put("/datasets/data", content=TABLE), 422)


def test_a_browser_form_creates_but_never_replaces(api):
    fields = {
        "name": "casas",
        "target": "price",
        "k": "3",
        "task": "",
        "ignore": ["bedrooms", "district"],
    }

    def post():
        return api.post("/datasets", data=fields, files={"file": ("houses.csv", TABLE)})

    described = ok(post())
    assert described["settings"]["k"] == 3
    assert [column["kind"] for column in described["columns"]] == ["number", "ignored", "ignored"]
    assert "casas" in refusal(post(), 409)
    assert "name" in refusal(api.post("/datasets", content=TABLE), 422)


def test_a_blank_thousands_field_says_that_there_is_no_such_mark(api):
    file = {"file": ("a.csv", 'x,y\n"1,250",a\n"2,500",b\n')}
    fields = {"name": "marks", "target": "y", "thousands": ""}
    ok(api.post("/datasets", data=fields, files=file))
    assert "1.25" in api.get("/datasets/marks/rows").text


def test_changed_settings_answer_as_an_upload_with_them(api):
    settings = {"k": 9, "weights": "gaussian", "metric": "minkowski", "p": 3, "scaling": "robust"}
    api.upload(TABLE, "fresh", target="price", **settings)
    api.upload(TABLE, target="price")
    api.configure(**settings)
    changed, fresh = (api.predict([HOUSE], name, neighbors=True) for name in ("data", "fresh"))
    assert changed["neighbors"] == fresh["neighbors"]
    restored = api.configure(k=None, metric=None)["settings"]
    assert (restored["k"], restored["metric"], restored["weights"]) == (5, "euclidean", "gaussian")


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"k": 1000}, "240"),
        ({"p": 3}, "minkowski"),
        ({"metric": "haversine"}, "two"),
        ({"class_weight": "balanced"}, "classification"),
        ({"row_weight": "area"}, "row_weight"),
    ],
)
def test_a_refused_change_changes_nothing(api, change, named):
    before = api.upload(TABLE, target="price")
    assert named in refusal(api.change(**change), 422)
    assert ok(api.get("/datasets/data")) == before


def test_a_preview_stores_nothing(api):
    preview = ok(api.post("/preview?limit=1", content="a title\n\nx;y\n1,5;a\n2,5;b\n"))
    assert (preview["columns"], preview["rows"]) == (["x", "y"], [["1,5", "a"]])
    assert (preview["skip"], preview["header"], preview["sheets"]) == (2, True, [])
    assert ok(api.get("/datasets")) == {"datasets": []}


def test_the_app_runs_in_process_and_keeps_its_data(tmp_path):
    async def call(method, path, **request):
        transport = httpx.ASGITransport(create_app(Settings(data_dir=tmp_path)))
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as http:
            return ok(await http.request(method, path, **request))

    asyncio.run(call("PUT", "/datasets/data?target=y", content="x,y\n1,low\n9,high\n"))
    asked = {"dataset": "data", "instances": [[8]], "k": 1}
    assert asyncio.run(call("POST", "/predict", json=asked))["predictions"] == ["high"]
