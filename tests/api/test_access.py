"""Keys, hosts and origins."""

import stat

import pytest

from tests.calls import Api, ok, refusal
from vizinho.api.access import api_key
from vizinho.errors import InvalidInputError
from vizinho.settings import Settings

TABLE = "x,y\n1,0\n9,1\n"
APP = "https://app.example"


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
