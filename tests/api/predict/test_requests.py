"""What a prediction request may say, and what it is told when it says something else."""

import json

import pytest

from tests.calls import ok, refusal
from vizinho.models.predictions import PredictResponse

TABLE = "id,size,colour,grade\n1,1,red,1\n2,2,red,1\n3,3,blue,2\n4,9,blue,3\n"
RED = {"size": 1, "colour": "red"}


@pytest.fixture(autouse=True)
def grades(api):
    api.upload(TABLE, target="grade")


@pytest.mark.parametrize(
    "kind", [None, "application/json", "application/x-www-form-urlencoded", "text/plain"]
)
def test_the_content_type_does_not_matter(api, kind):
    headers = {"Content-Type": kind} if kind else {}
    ok(api.put("/datasets/data?target=grade", content=TABLE, headers=headers))
    ok(api.patch("/datasets/data", content='{"k": 1}', headers=headers))
    asked = json.dumps({"dataset": "data", "instances": [RED]}).encode("utf-8-sig")
    assert ok(api.post("/predict", content=asked, headers=headers))["k"] == 1


def test_an_instance_can_be_written_in_several_ways(api):
    ways = [RED, [1, "red"], {"size": "1", "Colour": " red ", "id": 5, "grade": 3}]
    first, *others = api.predict(ways, neighbors=True)["neighbors"]
    assert others == [first, first]


def test_an_unseen_category_is_named(api):
    assert "mauve" in api.predict([{"size": None, "colour": "mauve"}])["notes"][0]


def test_the_task_can_be_turned_for_one_request(api):
    assert api.predict([RED], k=3)["probabilities"] == [
        {"1": pytest.approx(2 / 3), "2": pytest.approx(1 / 3)}
    ]
    turned = api.predict([RED], k=4, task="regression")
    assert (turned["predictions"], "probabilities" in turned) == ([1.75], False)


def test_the_answer_is_what_the_schema_says(api):
    answer = api.predict([RED], neighbors=True, novelty=True, coverage=0.5)
    assert PredictResponse.model_validate(answer).model_dump(exclude_unset=True) == answer
    assert answer.keys() >= {"probabilities", "neighbors", "novelty", "sets"}


@pytest.mark.parametrize(
    ("fields", "pointer", "named"),
    [
        ({"wieghts": "distance"}, "#/wieghts", "wieghts"),
        ({"weights": "far"}, "#/weights", "gaussian"),
        ({"k": 0}, "#/k", "1"),
        ({"k": True}, "#/k", "integer"),
        ({"aggregator": "median"}, "#/aggregator", "task"),
        ({"instances": []}, "#/instances", "at least 1"),
        ({"instances": [RED, {"size": 1}]}, "#/instances/1", "colour"),
        ({"instances": [RED | {"sise": 1}]}, "#/instances/0/sise", "size"),
        ({"instances": [RED | {"size": True}]}, "#/instances/0/size", "number"),
        ({"instances": [RED | {"size": 1e101}]}, "#/instances/0/size", "1e"),
    ],
)
def test_a_mistake_is_named_and_located(api, fields, pointer, named):
    response = api.post("/predict", json={"dataset": "data", "instances": [RED]} | fields)
    assert named in refusal(response, 422)
    assert response.json()["errors"][0]["pointer"].startswith(pointer)


@pytest.mark.parametrize(
    "body", [b"", b"{", b"[]", b"\xff", b'{"dataset": "\\ud800"}', b"[" * 5000]
)
def test_a_body_that_is_no_request_is_a_422(api, body):
    refusal(api.post("/predict", content=body), 422)


def test_every_route_refuses_an_unknown_parameter(api):
    for path, operations in ok(api.get("/openapi.json"))["paths"].items():
        for method in operations if not path.startswith("/v2") else ():
            response = api.request(method, path.format(name="data"), params={"tagret": "x"})
            assert "tagret" in refusal(response, 422), (method, path)
