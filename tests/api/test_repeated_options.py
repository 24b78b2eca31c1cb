import pytest

from tests.calls import ok, refusal

TABLE = "a,b,y\n1,2,x\n3,4,z\n"


@pytest.mark.parametrize(
    ("method", "path"),
    [
        ("PUT", "/datasets/data?target=y&id=a&id=b"),
        ("PUT", '/datasets/data?target=y&column_weights={"a":2}&column_weights={"b":2}'),
        ("POST", "/datasets/data/rows?decimal=.&decimal=,"),
        ("POST", "/datasets/data/predict?k=1&k=2"),
        ("POST", '/datasets/data/predict?k=1&where={"a":1}&where={"b":2}'),
        ("GET", "/datasets/data/rows?limit=1&limit=2"),
        ("DELETE", "/datasets/data/rows?id=0&by=row&by=column"),
        ("POST", "/preview?limit=1&limit=2"),
    ],
)
def test_an_option_with_two_values_is_refused(api, method, path):
    version = api.upload(TABLE, target="y", k=[1, 1])["version"]
    assert "takes one value" in refusal(api.request(method, path, content=TABLE), 422)
    assert ok(api.get("/datasets/data"))["version"] == version


def test_a_form_repeats_only_lists(api):
    def post(**fields):
        return api.post("/datasets", data={"name": "data", **fields}, files={"file": TABLE})

    assert "`k` takes one value" in refusal(post(target="y", k=["1", "2"]), 422)
    found = ok(post(target=["y", "b"], task=["classification", "regression"], k=["1", ""]))
    assert [one["task"] for one in found["targets"].values()] == ["classification", "regression"]
