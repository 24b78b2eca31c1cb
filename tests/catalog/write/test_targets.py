import gzip
import io
import json

import numpy as np
import polars as pl
import pytest
from sklearn.neighbors import KNeighborsRegressor

from tests.calls import ok, refusal
from tests.formats.files import npy
from vizinho.catalog.write.draft import ALWAYS_REFIT_ROWS

TABLE = """x,lon,floor,wing,kg
1,1.5,0,East,2 kg
2,2.5,1,EAST,3.5 kg
3,4.5,0,West,1 kg
4,8.5,1,East,7 kg
5,9.5,0,West,4 kg
"""
NAMES = ["wing", "lon", "floor"]
CLASSES, NUMBERS = "classification", "regression"


def tasks(description):
    return [(name, one["task"]) for name, one in description["targets"].items()]


def predicted(api, name="data"):
    found = api.predict([{"x": 1.2}, {"x": 4.9}], name)
    return {name: one["predictions"] for name, one in found["targets"].items()}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [NUMBERS, CLASSES]),
        ({"task": NUMBERS}, [NUMBERS, NUMBERS]),
        ({"task": NUMBERS, "categorical": ["floor"]}, [NUMBERS, CLASSES]),
        ({"task": [CLASSES, NUMBERS]}, [CLASSES, NUMBERS]),
    ],
)
def test_each_target_has_its_own_task(api, options, expected):
    names = ["lon", "floor"]
    uploaded = api.upload(TABLE, target=names, **options)
    api.upload(TABLE, target="wing")
    for shown in uploaded, api.configure(target=names, **options):
        assert tasks(shown) == list(zip(names, expected, strict=True))
        assert (shown["target"], shown["task"]) == ("lon", expected[0])


def test_each_target_answers_as_a_dataset_of_its_own_through_every_write(api):
    more = "x,lon,floor,wing\n4.8,3.5,2,north\n1.1,0.5,1,west\n"
    settings = {"features": "x", "k": 3, "weights": "distance"}
    own = {"lon": {"aggregator": "median"}} | {
        name: {"class_weight": "balanced"} for name in NAMES[::2]
    }
    expected = {}
    for name in NAMES:
        api.upload(TABLE, name, target=name, **settings, **own[name])
        api.append(more, name)
        expected[name] = api.predict([{"x": 1.2}, {"x": 4.9}], name)["predictions"]
    api.upload(TABLE, target=NAMES, **settings, **own["lon"], **own["wing"])
    api.append(more)
    ok(api.post("/datasets/data/copy", json={"to": "copy"}))
    api.upload(api.get("/datasets/data/rows?format=parquet").content, "exported")
    for name in "data", "copy", "exported":
        assert list(predicted(api, name).items()) == list(expected.items())
    assert api.configure(target=NAMES[::-1])["target"] == "floor"
    assert list(predicted(api).items()) == list(expected.items())[::-1]
    assert api.predict([{"x": 1.2}, {"x": 4.9}])["predictions"] == expected["floor"]


def test_a_large_dataset_learns_each_targets_new_classes_between_refits(api):
    rows = "".join(f"{n},a{n % 2},b{n % 3}\n" for n in range(ALWAYS_REFIT_ROWS + 1))
    api.upload("x,first,second\n" + rows, target=["first", "second"], k=1)
    api.append("x,first,second\n1.2,a0,new\n4.9,other,b1\n")
    assert predicted(api) == {"first": ["a0", "other"], "second": ["new", "b1"]}


def test_a_row_needs_every_target(api):
    shown = api.upload(TABLE + "6,,0,East,1 kg\n7,1.5,1,,1 kg\n", target=["lon", "wing"])
    assert shown["rows"] == 5
    assert "1 row has no lon and was left out (line 7)" in shown["notes"]
    assert "1 row has no wing and was left out (line 8)" in shown["notes"]
    lacking = api.post("/datasets/data/rows", content="x,lon,floor,kg\n1,1,1,1\n")
    assert "no column 'wing'" in refusal(lacking, 422)
    api.append("x,lon,floor,wing,kg\n1,1,,East,1\n")
    assert "1 of the 6 rows" in refusal(api.change(target=["lon", "floor"]), 422)


def test_a_correction_leaves_the_other_targets_tasks_alone(api):
    api.upload(TABLE, target=["floor", "lon"], task=NUMBERS, features="x")
    shown = api.configure(target=["floor", "kg", "wing"])
    assert tasks(shown) == [("floor", NUMBERS), ("kg", NUMBERS), ("wing", CLASSES)]
    assert shown["options"]["ignore"] == ["lon"]
    assert ok(api.get("/datasets/data/schema"))["targets"]["kg"]["target_unit"] == "kg"
    assert "targets" not in api.configure(target=["wing"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": NAMES, "task": [NUMBERS, CLASSES]}, "one for each"),
        ({"target": "lon", "task": "none"}, "no target"),
        ({"task": "none", "class_weight": "balanced"}, "need a target"),
        ({"target": ["lon", "kg"], "class_weight": "balanced"}, "for classification"),
    ],
)
def test_tasks_that_do_not_fit_the_targets_are_refused(api, options, message):
    assert message in refusal(api.put("/datasets/data", params=options, content=TABLE), 422)
    api.upload(TABLE, target="wing")
    assert message in refusal(api.change(**options), 422)


def test_a_wrong_task_is_one_fault_at_its_own_field(api):
    [fault] = api.put("/datasets/data?target=lon&task=guess", content=TABLE).json()["errors"]
    assert fault["parameter"] == "task"
    api.upload(TABLE, target="lon")
    [fault] = api.change(task="guess").json()["errors"]
    assert fault["pointer"] == "#/task"


@pytest.mark.parametrize(
    "body",
    [
        "a,b\n0,0\n3,4\n",
        "0,0\n3,4\n",
        [{"a": 0, "b": 0}, {"a": 3, "b": 4}],
        {"features": [[0, 0], [3, 4]]},
        {"features": [[0, 0], [3, 4]], "targets": ["p", "q"]},
        "1 1:0 2:0\n2 1:3 2:4\n",
        npy([[0.0, 0.0], [3.0, 4.0]]),
    ],
    ids=["csv", "headerless", "records", "vectors", "labelled vectors", "libsvm", "npy"],
)
def test_a_dataset_with_no_target_finds_neighbours_and_predicts_nothing(api, body):
    shown = api.upload(body, task="none", scaling="none")
    assert (shown["task"], shown.get("target")) == ("none", None)
    assert api.append(body)["rows"] == 4
    api.upload(api.get("/datasets/data/rows?format=parquet").content)
    found = ok(api.post("/datasets/data/neighbors", json={"instances": [[0, 0]], "k": 4}))
    assert [one["distance"] for one in found["neighbors"][0]] == [0, 0, 5, 5]
    refused = [api.post(f"/datasets/data/{verb}") for verb in ("evaluate", "tune", "audit")]
    refused += [api.ask([[0, 0]]), api.post("/datasets/data/predict", content="0,0\n")]
    assert all("/neighbors" in refusal(answer, 422) for answer in refused)


def test_a_patch_takes_the_target_away_and_gives_it_back(api):
    before = api.upload(TABLE, target="wing", class_weight="balanced")
    without = api.configure(task="none")
    assert (without["task"], without["options"]["ignore"]) == ("none", ["wing"])
    assert "class_weight" not in without["settings"]
    assert api.configure(ignore=["wing", "kg"])["task"] == "none"
    assert "no column" in refusal(api.change(task=NUMBERS), 422)
    after = api.configure(target="wing", ignore=None)
    assert (after["task"], after["columns"]) == (CLASSES, before["columns"])
    assert api.predict([[2, 2.5, 1, 3.5]], k=1)["predictions"] == ["East"]


def test_an_export_of_format_1_keeps_its_target_and_task(api):
    stored = [{"name": name, "kind": "number", "holds": "number"} for name in ("y", "x")]
    metadata = {"vizinho.schema": json.dumps({"stored": stored, "target": "y", "task": NUMBERS})}
    rows = pl.DataFrame({"y": [0.0, 1.0], "x": [1.0, 2.0]})
    rows.write_parquet(file := io.BytesIO(), metadata=metadata)
    shown = api.upload(file.getvalue())
    assert (shown["target"], shown["task"]) == ("y", NUMBERS)


def test_indoor_positions_are_as_near_as_scikit_learns(api, shared_data):
    files = [shared_data / f"benchmark/ujiindoorloc_{part}.csv.gz" for part in ("train", "test")]
    train, test = (gzip.decompress(file.read_bytes()) for file in files)
    names = ["LONGITUDE", "LATITUDE", "FLOOR"]
    api.upload(train, target=names, features="WAP*", missing=100, fill=-105, scaling="none")
    found = ok(api.post("/datasets/data/predict?answer=json&k=5", content=test))["targets"]
    *position, floors = (found[name]["predictions"] for name in names)

    train, test = (pl.read_csv(text, infer_schema_length=None) for text in (train, test))
    signals = pl.col("^WAP.*$").replace(100, -105)
    rival = KNeighborsRegressor(5).fit(train.select(signals), train[names[:2]])
    ours, theirs = (
        np.linalg.norm(guess - test[names[:2]].to_numpy(), axis=1).mean()
        for guess in (np.transpose(position), rival.predict(test.select(signals)))
    )
    # The two break ties between equally near rows differently.
    assert ours == pytest.approx(theirs, rel=0.03)
    assert np.mean(floors == test["FLOOR"].to_numpy()) > 0.88
