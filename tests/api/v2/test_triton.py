"""The stock client gets the answers that `/predict` gives."""

import json

import numpy as np
import pytest
from tritonclient.http import InferInput, InferRequestedOutput
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

random = np.random.default_rng(2)
VECTORS = random.normal(size=(40, 3))


def tensor(name, array, binary=True):
    given = InferInput(name, list(array.shape), np_to_triton_dtype(array.dtype))
    return given.set_data_from_numpy(array, binary_data=binary)


def values(result, name):
    array = result.as_numpy(name)
    return np.frompyfunc(lambda v: v.decode() if isinstance(v, bytes) else v, 1, 1)(array).tolist()


def test_health_and_metadata(triton, api, houses):
    version = str(houses["version"])
    assert triton.is_server_live()
    assert triton.is_server_ready()
    assert triton.get_server_metadata()["extensions"] == ["binary_tensor_data"]
    assert triton.is_model_ready("houses")
    assert triton.is_model_ready("houses", version)
    assert not triton.is_model_ready("houses", "0")
    assert not triton.is_model_ready("nothing")
    assert triton.get_model_metadata("houses", version) == {
        "name": "houses",
        "versions": [version],
        "platform": "vizinho",
        "inputs": [
            {"name": "area", "datatype": "FP64", "shape": [-1]},
            {"name": "bedrooms", "datatype": "FP64", "shape": [-1]},
            {"name": "district", "datatype": "BYTES", "shape": [-1]},
        ],
        "outputs": [{"name": "prediction", "datatype": "FP64", "shape": [-1]}],
    }


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("count", [1, 3000])
@pytest.mark.parametrize(
    ("labels", "datatype"),
    [(["007", "maçã"], "BYTES"), ([2**62 + 1, 2**62], "INT64"), ([True, False], "BOOL")],
)
def test_a_matrix_is_classified(triton, api, labels, datatype, count, binary):
    api.upload({"features": VECTORS.tolist(), "targets": labels * 20}, task="classification")
    metadata = triton.get_model_metadata("data")
    assert metadata["inputs"] == [{"name": "features", "datatype": "FP64", "shape": [-1, 3]}]
    assert metadata["outputs"][0] == {"name": "prediction", "datatype": datatype, "shape": [-1]}
    queries, options = random.normal(size=(count, 3)), {"k": 4, "weights": "distance"}
    result = triton.infer(
        "data", [tensor("x", queries, binary)], request_id="7", parameters=options
    )
    expected = api.predict(queries.tolist(), **options)
    assert values(result, "prediction") == expected["predictions"]
    assert values(result, "probability") == [max(p.values()) for p in expected["probabilities"]]
    assert result.get_response()["id"] == "7"


@pytest.mark.parametrize("dtype", ["float16", "float32", "int8", "uint16", "int32", "uint64"])
def test_every_number_type_is_read(triton, api, dtype):
    api.upload({"features": VECTORS.tolist(), "targets": VECTORS[:, 0].tolist()})
    queries = (random.random((5, 3)) * 3).astype(dtype)
    result = triton.infer("data", [tensor("features", queries)])
    assert values(result, "prediction") == api.predict(queries.tolist())["predictions"]


@pytest.mark.parametrize("shape", [(2,), (2, 1)])
def test_a_tensor_for_each_column_with_every_output(triton, api, houses, shape):
    columns = {
        "district": np.array(["Butantã", "Atlantis"], object),
        "area": np.array([80, np.nan], np.float32),
        "bedrooms": np.array([2, 3]),
    }
    inputs = [
        tensor(name, cells.reshape(shape), name != "bedrooms") for name, cells in columns.items()
    ]
    options = {"k": 3, "aggregator": "median", "coverage": 0.9, "novelty": True, "neighbors": True}
    result = triton.infer("houses", inputs, parameters=options)
    expected = api.predict([[80, 2, "Butantã"], [None, 3, "Atlantis"]], "houses", **options)
    assert result.get_response()["outputs"][0]["name"] == "prediction"
    assert result.get_response()["parameters"]["notes"] == "\n".join(expected["notes"])
    assert values(result, "prediction") == expected["predictions"]
    assert values(result, "interval") == expected["intervals"]
    assert values(result, "novelty") == expected["novelty"]
    for part in ("id", "distance", "weight"):
        listed = [[voter[part] for voter in voters] for voters in expected["neighbors"]]
        assert values(result, f"neighbor_{part}s") == listed


def test_numbers_and_vectors_share_one_matrix(triton, api):
    rows = [
        {"key": f"r{at}", "v": [a, b], "n": c, "y": "ab"[at % 2]}
        for at, (a, b, c) in enumerate(VECTORS.tolist())
    ]
    api.upload(rows, target="y", id="key")
    options = {"neighbors": True, "where": json.dumps({"y": "a"}), "k": 1}
    for inputs in (
        [tensor("features", VECTORS[[2, 4]])],
        [tensor("n", VECTORS[[2, 4], 2]), tensor("v", VECTORS[[2, 4], :2])],
    ):
        result = triton.infer("data", inputs, parameters=options)
        assert values(result, "neighbor_ids") == [["r2"], ["r4"]]


def test_only_the_requested_outputs_come_each_in_its_own_form(triton, api):
    api.upload({"features": VECTORS.tolist(), "targets": ["a", "b"] * 20})
    inputs, options = [tensor("features", VECTORS[:2])], {"coverage": 0.8}
    outputs = [InferRequestedOutput("set", binary_data=False), InferRequestedOutput("prediction")]
    result = triton.infer("data", inputs, outputs=outputs, parameters=options)
    sets, prediction = result.get_response()["outputs"]
    assert [*map(json.loads, sets["data"])] == api.predict(VECTORS[:2].tolist(), **options)["sets"]
    assert prediction["parameters"] == {"binary_data_size": 10}
    with pytest.raises(InferenceServerException, match="no output 'set'"):
        triton.infer("data", inputs, outputs=outputs)


def test_a_pinned_version_never_answers_from_another(triton, api):
    table = {"features": [[0]], "targets": ["a"]}
    old, new = (str(api.upload(table)["version"]) for _ in range(2))
    inputs = [tensor("x", np.zeros(1))]
    assert triton.infer("data", inputs, new).get_response()["model_version"] == new
    with pytest.raises(InferenceServerException, match=f"404.*latest.*{new}"):
        triton.infer("data", inputs, old)
