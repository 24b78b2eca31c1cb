"""Keys, hosts and origins."""

import stat

import pytest

from bench.servers import Server
from tests.calls import Api, ok, refusal
from vizinho.api.access import api_key
from vizinho.errors import InvalidInputError
from vizinho.settings import Settings

TABLE = "x,y\n1,0\n9,1\n"
APP = "https://app.example"


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    keys = {
        "api_key": "everything",
        "predict_key": "little",
        "cors_origins": f"{APP}/, http://b.example",
    }
    with Server(tmp_path_factory.mktemp("keyed"), **keys) as server:
        with Api(server.url, "everything") as owner:
            owner.upload(TABLE, target="y", public=True)
        yield server.url


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "evil.example"},
        {"Host": "localhost.evil.example"},
        {"Origin": "https://evil.example"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
    ],
)
def test_without_a_key_a_foreign_page_is_refused(api, headers):
    refusal(api.put("/datasets/data?target=y", content=TABLE, headers=headers), 403)
    refusal(api.post("/predict", headers=headers), 403)
    assert ok(api.get("/datasets")) == {"datasets": []}


@pytest.mark.parametrize("host", ["localhost:8000", "127.0.0.1", "[::1]:8000"])
def test_without_a_key_its_own_page_may_call(api, host):
    ok(api.get("/datasets", headers={"Host": host, "Origin": f"http://{host}"}))


@pytest.mark.parametrize("key", [None, "wrong", "everythin"])
def test_every_route_but_health_needs_a_key(keyed, key):
    with Api(keyed, key) as api:
        ok(api.get("/health"))
        for path, operations in ok(api.get("/openapi.json"))["paths"].items():
            for method in operations if path != "/health" else ():
                response = api.request(method, path.replace("{name}", "data"))
                assert (response.status_code, response.headers["www-authenticate"]) == (
                    401,
                    "Bearer",
                )


def test_the_predict_key_may_only_predict(keyed):
    with Api(keyed, "little") as api:
        assert api.predict([[2]], k=1)["predictions"] == [0]
        assert (
            api.post("/datasets/data/predict?k=1", content="x\n2\n").text == "x,prediction\n2,0\n"
        )
        assert api.predict([[2]], k=2, min_probability=0.9)["predictions"] == [None]
        refusal(api.post("/datasets/data/neighbors", json={"ids": [0]}), 403)
        filters = {"where": {"x": 1}}, {"match": {"x": "lt"}}, {"radius": 0}
        for option in ({"neighbors": True}, *filters, {"task": "regression"}):
            refusal(api.ask([[2]], **option), 403)
            refusal(api.ask([[2]] * 20_000, **option), 403)
        for option in ({"neighbors": "true"}, {"where": '{"x": 1}'}, {"task": "regression"}):
            refusal(api.post("/datasets/data/predict", params=option, content="x\n2\n"), 403)
            refusal(api.post("/datasets/data/predict", data=option, files={"file": "x\n2\n"}), 403)
        for method, path in [
            ("GET", "/datasets/data/rows"),
            ("PUT", "/datasets/predict"),
            ("POST", "/datasets/data/audit"),
            ("POST", "/datasets/data/copy"),
            ("GET", "/datasets/data"),
            ("GET", "/datasets"),
            ("PUT", "/datasets/schema"),
        ]:
            refusal(api.request(method, path), 403)


def test_named_origins_get_cors_headers_on_errors_too(keyed):
    with Api(keyed) as api:
        preflight = {
            "Access-Control-Request-Method": "POST",
            "Access-Control-Request-Headers": "authorization",
        }
        allowed = api.options("/predict", headers=preflight | {"Origin": APP})
        refused = api.post("/predict", headers={"Origin": APP})
        foreign = api.options("/predict", headers=preflight | {"Origin": "https://evil.example"})
    assert (allowed.status_code, refused.status_code) == (200, 401)
    assert {response.headers["access-control-allow-origin"] for response in (allowed, refused)} == {
        APP
    }
    assert "access-control-allow-origin" not in foreign.headers


@pytest.mark.parametrize("settings", [{"host": "0.0.0.0"}, {"predict_key": "little"}])
def test_a_key_is_made_once_when_one_is_needed(tmp_path, settings):
    assert api_key(Settings(data_dir=tmp_path)) is None
    made = api_key(Settings(data_dir=tmp_path, **settings))
    assert len(made) > 32
    assert made == api_key(Settings(data_dir=tmp_path, **settings))
    assert stat.S_IMODE((tmp_path / "api-key").stat().st_mode) == 0o600


def test_the_two_keys_must_differ():
    with pytest.raises(InvalidInputError, match="differ"):
        api_key(Settings(api_key="same", predict_key="same"))


SALES = "sale,area,street,owner,price\nA7,50,Rua Azul,Ana,100.5\nB8,90,Rua Verde,Rui,200.5\n"
TENSOR = {"inputs": [{"name": "area", "datatype": "FP64", "shape": [1], "data": [55]}]}


@pytest.fixture
def sales(keyed):
    """Upload the sales with some settings, and get a client with only the predict key."""
    with Api(keyed, "everything") as owner, Api(keyed, "little") as page:

        def upload(**settings):
            owner.upload(
                SALES, "sales", target="price", id="sale", features="area", k=1, **settings
            )
            return page

        upload.owner = owner
        yield upload
        owner.delete("/datasets/sales")


def every_way_in(page):
    """Return the answers to good and bad requests, on every route that the key may call."""
    responses = [
        page.ask([[55]], "sales"),
        page.ask([[55]] * 20_000, "sales"),
        page.get("/datasets/sales/schema"),
        page.post("/datasets/sales/predict", content="area\n55\n"),
        page.post("/v2/models/sales/infer", json=TENSOR),
        page.ask([[55]], "sales", k=99),
        page.ask([{"wrong": 1}], "sales", neighbors=["owner"], task="classification"),
        page.post("/datasets/sales/predict", content=b"\0"),
        page.post("/v2/models/sales/versions/999/infer", json={}),
    ]
    return [(one.status_code, one.headers.get("etag"), one.text) for one in responses]


def test_a_private_dataset_cannot_be_told_from_none(sales):
    page = sales()
    private = every_way_in(page)
    sales.owner.configure("sales", public=True)
    assert [status for status, *_ in every_way_in(page)[:5]] == [200] * 5
    closed = sales.owner.configure("sales", public=False)
    assert "public" not in closed["settings"]
    assert every_way_in(page) == private
    assert "public" not in str(sales.owner.upload(TABLE, "sales", target="y")["notes"])
    sales.owner.delete("/datasets/sales")
    assert every_way_in(page) == private
    assert {status for status, *_ in private} == {404}


def test_a_page_builds_its_form_and_shows_comparables(sales):
    page = sales(public=["Street", "AREA"])
    schema = ok(page.get("/datasets/sales/schema"))
    assert schema["columns"] == [{"name": "area", "kind": "number"}]
    assert (schema["target"], schema["public"]) == ("price", ["street", "area"])
    answer = page.predict([[55]], "sales", neighbors=["street"], where={"Area": {"gt": 60}})
    ((comparable,),) = answer["neighbors"]
    assert (comparable["row"], comparable["target"]) == ({"street": "Rua Verde"}, 200.5)
    assert comparable["id"] is None
    outputs = page.post(
        "/v2/models/sales/infer", json=TENSOR | {"parameters": {"neighbors": "street"}}
    )
    assert "Rua Azul" in outputs.text and "A7" not in outputs.text
    assert (
        sales(public="sale").predict([[55]], "sales", neighbors=True)["neighbors"][0][0]["id"]
        == "A7"
    )


@pytest.mark.parametrize("column", ["owner", "OWNER", "sale", "price", "street,owner", "nothing"])
def test_other_columns_stay_closed(sales, column):
    page = sales(public="street")
    for option in ({"neighbors": ["street", column]}, {"where": {column: {"gt": 1}}}):
        assert "not among the public columns" in refusal(page.ask([[55]], "sales", **option), 403)
    asked = {"neighbors": column, "answer": "json"}
    refusal(page.post("/datasets/sales/predict", params=asked, content="area\n55\n"), 403)
    inference = TENSOR | {"parameters": {"neighbors": column}}
    assert page.post("/v2/models/sales/infer", json=inference).status_code == 403


def test_only_saying_so_publishes(sales):
    page, owner = sales(public=True), sales.owner
    export = owner.get("/datasets/sales/rows?format=parquet").content
    assert "public=true" in owner.upload(export, "sales")["notes"][-1]
    refusal(page.ask([[55]], "sales"), 404)
    assert "'ownr'" in refusal(owner.change("sales", public=["ownr"]), 422)
    form = {"target": "price", "public": ["street", "area"]}
    stored = owner.put("/datasets/sales", data=form, files={"file": SALES})
    assert ok(stored)["settings"]["public"] == ["street", "area"]


def test_a_copy_keeps_the_publicity_of_the_name_that_it_takes(sales):
    page, owner = sales(public="street"), sales.owner
    kept = ok(owner.post("/datasets/sales/copy", json={"to": "kept"}))
    assert "public" not in kept["settings"]
    refusal(page.ask([[55]], "kept"), 404)
    back = ok(owner.post("/datasets/kept/copy", json={"to": "sales", "replace": True}))
    assert back["settings"]["public"] == ["street"]
    owner.delete("/datasets/kept")
