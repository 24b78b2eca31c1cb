import json

import numpy as np
import pytest

from tests.calls import ok, refusal
from tests.learn.quick_tuning import tune_beside

WEIGHTS = {"area": 2, "day": 0.5, "kind": 3, "town": 1.5, "at": 0.25, "advert": 4}
WORDS = ["sunny flat", "dark room", "house by the sea"]


def houses(count, seed):
    draw = np.random.default_rng(seed)
    return [
        {
            "area": draw.normal(),
            "day": f"2024-03-{draw.integers(1, 29):02}",
            "kind": "abc"[draw.integers(3)],
            "town": f"town{draw.integers(200)}",
            "at": draw.normal(size=2).tolist(),
            "advert": WORDS[draw.integers(3)],
            "y": draw.normal(),
        }
        for _ in range(count)
    ]


def distances(api, instances, name="data"):
    """From each instance to every row, by id."""
    rows = ok(api.get(f"/datasets/{name}"))["rows"]
    found = api.predict(instances, name, k=rows, neighbors=True)["neighbors"]
    by_id = [sorted((one["id"], one["distance"]) for one in voters) for voters in found]
    return np.array(by_id)[:, :, 1]


@pytest.mark.parametrize(("metric", "power"), [("euclidean", 2), ("manhattan", 1)])
def test_each_columns_differences_are_multiplied_through_every_write(api, metric, power):
    rows, instances = houses(500, 0), houses(4, 1)
    expected = 0
    for name, weight in WEIGHTS.items():
        kind = {"advert": "text", "town": "categorical"}.get(name, "features")
        api.upload(rows, "one", target="y", metric=metric, **{"features": name, kind: name})
        expected += (weight * distances(api, instances, "one")) ** power
    expected **= 1 / power

    options = {"target": "y", "metric": metric, "text": "advert", "categorical": "town"}
    api.upload(rows[:450], column_weights=json.dumps(WEIGHTS), **options)
    api.append(rows[450:])
    ok(api.post("/datasets/data/copy", json={"to": "copy"}))
    api.upload(api.get("/datasets/data/rows?format=parquet").content, "exported")
    api.upload(rows, "patched", **options)
    api.configure("patched", column_weights=WEIGHTS)
    for name in "data", "copy", "exported", "patched":
        np.testing.assert_allclose(distances(api, instances, name), expected, rtol=1e-9)


def test_every_way_of_sending_numbers_is_weighted(api):
    table, weights = "a,b,y\n0,3,near\n2,0,far\n", '{"A": 2}'
    api.upload(table, target="y", scaling="none", k=1, column_weights=weights)
    for instances in [[0, 0]], [{"a": 0, "b": 0}], [["0", "0"]], [[0, 0]] * 3000:
        assert set(api.predict(instances)["predictions"]) == {"near"}
    for file in "a,b\n0,0\n", 'v\n"[0, 0]"\n':
        scored = api.post("/datasets/data/predict?answer=json", content=file)
        assert ok(scored)["predictions"] == ["near"]
    assert "column_weights" not in api.configure(column_weights={})["settings"]
    assert api.predict([[0, 0]])["predictions"] == ["far"]


def test_a_tuning_starts_from_the_weights_and_goes_with_them(api, server):
    points = np.random.default_rng(0).random((200, 4)).tolist()
    rows = [{"a": a, "b": b, "c": c, "kind": "uv"[d > 0.5], "y": a * a} for a, b, c, d in points]
    api.upload(rows, target="y", column_weights='{"*": 3, "c": 0}')
    tune_beside(server)
    shown = ok(api.get("/datasets/data"))
    assert shown["settings"]["column_weights"] == {"a": 3, "b": 3, "c": 0, "kind": 3}
    first, second = api.predict([[0.5, 0.5, 0, "u"], [0.5, 0.5, 9, "u"]])["predictions"]
    assert first == second == pytest.approx(0.25, abs=0.02)
    assert api.configure(**shown["settings"])["tuned"]
    changed = api.configure(column_weights={"a": 2, "b": 5})
    assert not changed["tuned"]
    assert "tuning was dropped" in changed["notes"][-1]
    ignored = api.configure(ignore=["b"])
    assert ignored["settings"]["column_weights"] == {"a": 2}
    assert "column_weights lost 'b'" in ignored["notes"][-1]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"column_weights": {"lati": 2}}, "Did you mean 'lat'"),
        ({"column_weights": {"y": 2}}, "'y' is no feature"),
        ({"column_weights": {"id": 2}}, "'id' is no feature"),
        ({"column_weights": {"lat": -1}}, "greater than or equal to 0"),
        ({"column_weights": {"lat": 1e-300}}, "at least 1e-12"),
        ({"column_weights": {"lat": 1, "LAT": 2}}, "two weights"),
        ({"column_weights": {"l*": 0}}, "all 0"),
        ({"column_weights": {"lat": 2}, "metric": "haversine"}, "takes no `column_weights`"),
    ],
)
def test_weights_that_cannot_serve_are_refused(api, settings, message):
    table = "id,lat,lon,y\n1,1,2,a\n2,3,4,b\n"
    api.upload(table, target="y")
    assert message in refusal(api.change(**settings), 422)
    query = settings | {"target": "y", "column_weights": json.dumps(settings["column_weights"])}
    assert message in refusal(api.put("/datasets/data", params=query, content=table), 422)
