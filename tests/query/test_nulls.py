"""A prediction that is null, for want of voters or of confidence, on every way out."""

import io
import json

import numpy as np
import polars as pl
import pytest
import tritonclient.http as triton

from tests.calls import ok, refusal
from tests.formats.files import npy
from vizinho import Client

LABELS = {"number": [0.5, 1.5], "whole": [0, 1], "text": ["low", "high"], "flag": [False, True]}
# The second has no row within the radius.
POINTS = [[1.0], [500.0], [38.0]]
NEAR = {"radius": 3, "k": 4}


@pytest.fixture(params=LABELS)
def expected(api, request):
    low, high = LABELS[request.param]
    rows = [{"x": x, "y": high if x > 19 else low} for x in range(40)]
    task = "regression" if request.param == "number" else "classification"
    api.upload(rows, target="y", task=task, scaling="none")
    return [low, None, high]


def scored(api, content, **options):
    response = api.post("/datasets/data/predict", params=NEAR | options, content=content)
    assert response.is_success, response.text
    return io.BytesIO(response.content)


@pytest.mark.parametrize("weights", ["uniform", "triangular", "kriging"])
def test_in_json_every_output_but_the_count_is_null(api, expected, weights):
    options = {"coverage": 0.5, "novelty": True, "neighbors": True, "weights": weights}
    for points in (POINTS, POINTS[1:2]):
        answer = api.predict(points, **NEAR, **options)
        at = points.index([500])
        answer.pop("notes", None)
        lists = {name: one[at] for name, one in answer.items() if isinstance(one, list)}
        assert (lists.pop("voters"), lists.pop("neighbors")) == (0, [])
        assert set(lists.values()) == {None}
        assert len(lists) > 2
    assert api.predict(POINTS, **NEAR, **options)["predictions"] == expected


@pytest.mark.parametrize("form", ["csv", "ipc", "parquet", "ndjson"])
def test_in_a_scored_file_it_is_an_empty_cell(api, expected, form):
    getattr(pl.DataFrame({"x": [x for [x] in POINTS]}), f"write_{form}")(file := io.BytesIO())
    answer = scored(api, file.getvalue(), probabilities=True, novelty=True)
    rows = getattr(pl, f"read_{form}")(answer)
    assert rows["prediction"].to_list() == expected
    assert rows["voters"].to_list() == [4, 0, 4]
    assert set(rows.drop("x", "voters").row(1)) == {None}


def test_a_file_of_predictions_alone_keeps_a_line_for_it(api, expected):
    rows = pl.read_csv(scored(api, "x\n1\n500\n38\n", answer="predictions"))
    assert rows["prediction"].to_list() == expected


def test_in_npy_it_is_nan_or_empty_text(api, expected):
    gap = "" if isinstance(expected[0], str) else np.nan
    np.testing.assert_equal(np.load(scored(api, npy(POINTS))), [expected[0], gap, expected[2]])


def test_in_v2_it_is_null_in_json_and_nan_or_empty_in_binary(api, server, expected):
    tensor = {"name": "x", "datatype": "FP64", "shape": [3, 1], "data": POINTS}
    body = {"inputs": [tensor], "parameters": NEAR | {"neighbors": "x", "coverage": 0.5}}
    outputs = {o["name"]: o for o in ok(api.post("/v2/models/data/infer", json=body))["outputs"]}
    assert outputs["prediction"]["data"] == expected
    assert outputs["neighbor_ids"]["data"][:8] == [1, 0, 2, 3, -1, -1, -1, -1]
    assert outputs["neighbor_distances"]["data"][3:5] == [2, None]
    assert list(map(json.loads, outputs["neighbor_rows"]["data"][3:5])) == [{"x": 3}, None]

    inputs = [triton.InferInput("x", [3, 1], "FP64").set_data_from_numpy(np.array(POINTS))]
    with triton.InferenceServerClient(server.url.removeprefix("http://")) as client:
        result = client.infer("data", inputs, parameters=NEAR)
    is_text = isinstance(expected[0], str)
    wanted = [b"low", b"", b"high"] if is_text else [expected[0], np.nan, expected[2]]
    np.testing.assert_equal(result.as_numpy("prediction").tolist(), wanted)
    assert result.as_numpy("voters").tolist() == [4, 0, 4]


def test_the_client_keeps_it_in_place_across_parts(server, expected):
    with Client(server.url) as client:
        for instances in (POINTS * 1000, pl.DataFrame({"x": [1, 500, 38] * 1000})):
            answer = client.predict("data", instances, batch_rows=2500, **NEAR)
            assert (answer.predictions, answer.voters) == (expected * 1000, [4, 0, 4] * 1000)


def test_labels_that_a_float_would_round_are_refused(api):
    api.upload({"features": [[0], [9]], "targets": [2**60 + 1, 2]}, task="classification")
    response = api.post("/datasets/data/predict?radius=1", content=npy([[0.0]]))
    assert "round" in refusal(response, 422)


@pytest.fixture
def churn(api):
    """Going up x, one in five of a row's neighbours leaves, and then three in five."""
    rows = [{"x": x, "y": "leaves" if x % 5 < (1, 3)[x > 49] else "stays"} for x in range(100)]
    api.upload(rows, target="y", k=5)


@pytest.mark.parametrize(
    ("options", "predictions"),
    [
        ({}, ["stays", "leaves", "leaves"]),
        ({"threshold": 0.2}, ["leaves", "leaves", "leaves"]),
        ({"threshold": 0.61}, ["stays", "stays", "stays"]),
        ({"min_probability": 0.8}, ["stays", None, None]),
        ({"max_novelty": 0.99}, ["stays", "leaves", None]),
        ({"threshold": 0.2, "min_probability": 0.5}, [None, "leaves", "leaves"]),
    ],
)
def test_a_threshold_or_a_doubt_changes_only_the_prediction(api, churn, options, predictions):
    answer = api.predict([[20], [80], [1000]], **options)
    assert answer["predictions"] == predictions
    assert [shares["leaves"] for shares in answer["probabilities"]] == [0.2, 0.6, 0.6]
    file = api.post("/datasets/data/predict", params=options, content="x\n20\n80\n1000\n")
    assert pl.read_csv(file.content)["prediction"].to_list() == predictions


def test_the_threshold_follows_the_positive_class(api, churn):
    api.configure(positive="stays")
    assert api.predict([[20], [80]], threshold=0.4)["predictions"] == ["stays", "stays"]
    file = api.post("/datasets/data/predict?threshold=0.9&probabilities=true", content="x\n20\n")
    assert pl.read_csv(file.content).to_dicts() == [
        {"x": 20, "prediction": "leaves", "probability": 0.2}
        | {"probability_leaves": 0.2, "probability_stays": 0.8}
    ]


def test_options_for_classes_are_refused_where_there_are_none(api):
    api.upload(
        "x,y\n" + "".join(f"{x},{x % 21}\n" for x in range(99)), target="y", task="classification"
    )
    assert "has 21" in refusal(api.ask([[1]], threshold=0.5), 422)
    for option in ("threshold", "min_probability"):
        assert option in refusal(api.ask([[1]], task="regression", **{option: 0.5}), 422)
    file = api.post("/datasets/data/predict?probabilities=true", content="x\n1\n")
    assert pl.read_csv(file.content).columns == ["x", "prediction", "probability"]
