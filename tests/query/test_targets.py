"""Several targets from one search, and none."""

import io

import numpy as np
import polars as pl
import pytest

from tests.calls import ok, refusal
from tests.formats.files import npy
from vizinho import Client

TASKS = {"east": "regression", "floor": "classification", "wing": "classification"}
ASKED = [[0.5, -0.2], [-1.0, 0.3], [40.0, 40.0]]


@pytest.fixture
def rooms(api):
    """Upload all the targets as `data`, and each alone under its own name."""
    random = np.random.default_rng(0)
    a, b, noise = random.normal(size=(3, 200))
    table = {"a": a, "b": b, "east": 3 * a + noise, "floor": np.digitize(b + noise, [-1, 1])}
    content = pl.DataFrame(table | {"wing": np.where(a > 0.5, "old", "new")}).write_csv()
    for name in TASKS:
        api.upload(content, name, target=name, features=["a", "b"])
    api.upload(content, target=list(TASKS))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"k": 9, "weights": "gaussian", "coverage": 0.8, "novelty": True, "neighbors": ["wing"]},
        {"weights": "kriging", "probabilities": False},
        {"radius": 1, "match": {"a": "lt"}, "coverage": 0.5},
    ],
)
def test_each_target_is_answered_as_it_would_be_alone(api, rooms, options):
    answer = api.predict(ASKED, **options)
    targets = answer.pop("targets")
    assert list(targets) == list(TASKS)
    for name, outputs in targets.items():
        alone = api.predict(ASKED, name, **options)
        own = ("predictions", "probabilities", "intervals", "sets")
        assert outputs == {field: alone[field] for field in own if field in alone}
    first = api.predict(ASKED, "east", **options)
    assert all(answer[field] == first[field] for field in first.keys() - {"dataset", "version"})


def test_an_option_applies_to_the_targets_that_can_take_it(api, rooms):
    def predicted(name="data", **options):
        answer = api.predict(ASKED, name, **options)
        targets = answer.get("targets", {name: answer})
        return {name: outputs["predictions"] for name, outputs in targets.items()}

    assert predicted(aggregator="median", threshold=0) == (
        predicted("east", aggregator="median") | predicted("floor") | {"wing": ["old"] * 3}
    )
    assert predicted(task="regression") == (
        predicted("east") | predicted("floor", task="regression") | predicted("wing")
    )


def test_files_and_tensors_name_the_further_targets(api, rooms):
    expected = api.predict(ASKED)["targets"]
    content = "a,b\n" + "".join(f"{a},{b}\n" for a, b in ASKED)
    query = {"answer": "predictions", "coverage": 0.5, "probabilities": True}
    scored = pl.read_csv(api.post("/datasets/data/predict", params=query, content=content).content)
    assert scored.columns[:5] == [
        "prediction",
        "low",
        "high",
        "floor_prediction",
        "floor_probability",
    ]
    assert scored["wing_probability_old"].to_list() == [
        shares.get("old", 0) for shares in expected["wing"]["probabilities"]
    ]
    tensor = {"name": "x", "datatype": "FP64", "shape": [3, 2], "data": ASKED}
    outputs = ok(api.post("/v2/models/data/infer", json={"inputs": [tensor]}))["outputs"]
    tensors = {output["name"]: output["data"] for output in outputs}
    for column, name in zip(
        ("prediction", "floor_prediction", "wing_prediction"), TASKS, strict=True
    ):
        assert scored[column].to_list() == tensors[column] == expected[name]["predictions"]


def test_a_npy_answer_is_a_matrix_unless_a_target_is_text(api, rooms):
    assert "text" in refusal(api.post("/datasets/data/predict", content=npy(ASKED)), 422)
    api.configure(target=["east", "floor"])
    matrix = np.load(io.BytesIO(api.post("/datasets/data/predict", content=npy(ASKED)).content))
    assert matrix.T.tolist() == [api.predict(ASKED, n)["predictions"] for n in ("east", "floor")]


def test_long_answers_and_the_client_keep_every_target(api, server, rooms):
    expected = api.predict(ASKED, k=200)["targets"]
    # More than one slice of the server's, and more than one part of the client's.
    with Client(server.url) as client:
        answer = client.predict("data", np.tile(ASKED, (1500, 1)), k=200, batch_rows=4000)
    for name, outputs in answer.targets.items():
        assert outputs.predictions == expected[name]["predictions"] * 1500


def test_a_dataset_with_no_target_lists_neighbours(api, server):
    api.upload("code,x\nA,0\nB,1\nC,5\n", task="none", id="code", scaling="none")
    assert "/neighbors" in refusal(api.ask([[1]]), 422)
    asked = {"instances": [[4]], "k": 1, "columns": ["x"]}
    answer = ok(api.post("/datasets/data/neighbors", json=asked))
    assert answer["neighbors"] == [[{"id": "C", "distance": 1, "row": {"x": 5}}]]
    with Client(server.url) as client:
        [around] = client.neighbors("data", ids="B").neighbors
        [near] = client.neighbors("data", pl.DataFrame({"x": [0.1]}), radius=1).neighbors
    assert ([one.id for one in around], [one.id for one in near]) == (["A", "C"], ["A", "B"])
