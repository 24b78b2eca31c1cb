"""Bad tensors, limits and keys: always the protocol's error body, and never a 500."""

import json
import struct
from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tritonclient.http import InferInput

from bench.servers import Server
from tests.calls import Api, ok
from vizinho.api.v2.messages import Datatype

TABLE = {"features": [[0, 0], [5, 5]], "targets": ["near", "far"]}
GOOD = {"name": "x", "datatype": "FP64", "shape": [1, 2], "data": [1, 1]}
INFER = "/v2/models/data/infer"


def infer(api, *inputs, binary=b"", path=INFER, **fields):
    head = json.dumps({"inputs": inputs, **fields}).encode()
    headers = {"Inference-Header-Content-Length": str(len(head))} if binary else {}
    return api.post(path, content=head + binary, headers=headers)


def in_binary(size, **fields):
    return GOOD | {"data": None, "parameters": {"binary_data_size": size}} | fields


def error(response, status=400):
    assert response.status_code == status, response.text
    assert response.json().keys() == {"error"}
    return response.json()["error"]


@pytest.mark.parametrize(("data", "has_gap"), [([1, 1.5], False), ([[1, None]], True)])
def test_plain_json_is_answered_in_plain_json(api, data, has_gap):
    version = api.upload(TABLE)["version"]
    answer = ok(infer(api, GOOD | {"data": data}, parameters={"k": 1}))
    assert ("No stored row lacks" in answer["parameters"].pop("notes", "")) == has_gap
    assert answer == {
        "model_name": "data",
        "model_version": str(version),
        "parameters": {"task": "classification", "k": 1, "weights": "uniform"},
        "outputs": [
            {"name": "prediction", "datatype": "BYTES", "shape": [1], "data": ["near"]},
            {"name": "probability", "datatype": "FP64", "shape": [1], "data": [1.0]},
        ],
    }


def test_each_mistake_is_named(api):
    api.upload(TABLE)
    mistakes = {
        "has 1 elements": infer(api, GOOD | {"data": [1]}),
        "shape [n, 2]": infer(api, GOOD | {"shape": [2, 1]}),
        "shape.0": infer(api, GOOD | {"shape": [-1, 2]}),
        "datatype": infer(api, GOOD | {"datatype": "FP128"}),
        "element 1 is not": infer(api, GOOD | {"datatype": "INT32", "data": [1, 1.5]}),
        "does not fit": infer(api, GOOD | {"shape": [2, 2], "data": [[1, 2, 3], [4]]}),
        "given twice": infer(api, GOOD, GOOD),
        "has 2 rows": infer(api, GOOD, GOOD | {"name": "y", "shape": [2]}),
        "needs either": infer(api, GOOD | {"data": None}),
        "8 are left": infer(api, in_binary(16), binary=bytes(8)),
        "belong to no tensor": infer(api, in_binary(16), binary=bytes(17)),
        "whole number of elements": infer(api, in_binary(15), binary=bytes(15)),
        "finite": infer(api, in_binary(16), binary=struct.pack("<2d", 1, float("inf"))),
        "ends inside": infer(api, in_binary(5, datatype="BYTES"), binary=b"\xff\xff\xff\xffa"),
        "not UTF-8": infer(api, in_binary(5, datatype="BYTES"), binary=b"\1\0\0\0\xff"),
        "wieghts": infer(api, GOOD, parameters={"wieghts": "distance"}),
        "no query": infer(api, GOOD, path=INFER + "?k=1"),
        "k is 3": infer(api, GOOD, parameters={"k": 3}),
        "Header-Content": api.post(INFER, headers={"Inference-Header-Content-Length": "-1"}),
        "compressed": api.post(INFER, content=b"\x1f\x8b", headers={"Content-Encoding": "gzip"}),
    }
    assert {part: error(got) for part, got in mistakes.items() if part not in error(got)} == {}
    assert "nothing" in error(infer(api, GOOD, path="/v2/models/nothing/infer"), 404)


def test_an_emptied_dataset_is_not_ready(api, triton):
    api.upload(TABLE)
    assert triton.is_model_ready("data")
    version = ok(api.delete("/datasets/data/rows", params={"id": [0, 1]}))["version"]
    assert not triton.is_model_ready("data")
    assert not triton.is_model_ready("data", str(version))


def test_a_dataset_with_no_target_is_not_ready(api, triton):
    api.upload(TABLE, task="none")
    assert not triton.is_model_ready("data")


def test_what_other_servers_take_is_not_refused(api, triton):
    api.upload(TABLE)
    tensor = InferInput("x", [1, 2], "FP64").set_data_from_numpy(np.ones((1, 2)))
    result = triton.infer("data", [tensor], timeout=10**6, priority=2, parameters={"k": 1})
    assert result.as_numpy("prediction").tolist() == [b"near"]
    assert ok(api.get("/v2/")) == ok(api.get("/v2"))


elements = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3)


@st.composite
def tensors(draw):
    """Tensors that mostly fit their shape, so that they get past the first checks."""
    rows, width = draw(st.integers(1, 2)), draw(st.sampled_from([1, 1, 2, 3]))
    name = draw(st.sampled_from(["n", "word", "v", "y", "other"]))
    head = {"name": name, "datatype": draw(st.sampled_from(get_args(Datatype)))}
    head["shape"] = draw(st.sampled_from([[rows, width], [rows * width], [2**62, 2**62]]))
    size = rows * width
    if draw(st.booleans()):
        cells = elements | st.lists(elements, max_size=2)
        return head | {"data": draw(st.lists(cells, min_size=size, max_size=size))}, b""
    size *= draw(st.sampled_from([1, 2, 4, 8]))
    data = draw(st.binary(min_size=size, max_size=size))
    return head | {"parameters": {"binary_data_size": size}}, data


@pytest.mark.parametrize("other", [{"word": "a"}, {"v": [1, 2]}])
def test_no_tensor_gives_a_500(api, other):
    api.upload([{"n": n, "y": "ab"[n]} | other for n in range(2)], target="y")

    @settings(max_examples=200)
    @given(st.lists(tensors(), min_size=1, max_size=2))
    def check(drawn):
        heads, data = zip(*drawn, strict=True)
        response = infer(api, *heads, binary=b"".join(data))
        assert response.is_success or error(response)

    check()


def test_limits_and_keys_hold(tmp_path):
    limits = {"max_predict_bytes": 50_000, "max_neighbors": 100, "cors_origins": "*"}
    with (
        Server(tmp_path, api_key="all", predict_key="some", **limits) as server,
        Api(server.url, "all") as owner,
        Api(server.url, "some") as page,
    ):
        owner.upload(TABLE, public=True)
        assert "Bearer" in error(page.post(INFER, headers={"Authorization": ""}), 401)
        assert infer(page, GOOD).is_success
        exposed = page.post(INFER, headers={"Origin": "http://page"}).headers
        assert "Inference-Header-Content-Length" in exposed["access-control-expose-headers"]
        for option in ({"neighbors": True}, {"task": "regression"}, {"where": "{}"}):
            assert "API key" in error(infer(page, GOOD, parameters=option), 403)
        for rows, status, limit in [(3000, 400, "max_neighbors"), (4000, 413, "max_predict_bytes")]:
            response = infer(page, in_binary(rows * 16, shape=[rows, 2]), binary=bytes(rows * 16))
            assert limit in error(response, status)
        server.stop()
    served = [json.loads(line) for line in server.log.read_text().splitlines()]
    assert sum(line["rows"] for line in served if line.get("path") == INFER) == 1
