import json

import numpy as np
import pytest

from tests.calls import ok
from tests.formats.files import npy
from tests.watching import store_of

TABLE = "area,floor,kind,y\n1,1,a,x\n2,,b,z\n3,3,a,x\n"


def test_a_null_is_noted_only_while_no_stored_row_lacks_that_column(api):
    def notes():
        asked = api.predict([[1, 1, "a"], [None, None, None]]).get("notes", [])
        file = "area,floor,kind\n1,1,a\nNA,,\n"
        assert ok(api.post("/datasets/data/predict?answer=json", content=file))["notes"] == asked
        return [note.split(",")[0] for note in asked]

    api.upload(TABLE, target="y")
    assert not api.predict([[1, None, "a"]]).get("notes")
    assert notes() == ["No stored row lacks 'area'", "No stored row lacks 'kind'"]
    api.append("area,floor,kind,y\n,1,,x\n")
    ok(api.delete("/datasets/data/rows?id=1"))
    assert notes() == ["No stored row lacks 'floor'"]


@pytest.mark.parametrize("gap", [-999, None])
@pytest.mark.parametrize(("place", "column"), [(0, "area"), (2, "spot")])
def test_a_marker_or_a_gap_in_a_vector_is_noted_on_every_way_in(api, gap, place, column):
    numbers = [gap if at == place else 1 for at in range(3)]
    instance, matrix = {"area": numbers[0], "spot": numbers[1:]}, npy(np.array([numbers], float))

    def notes():
        path = "/datasets/data/predict?answer=json"
        files = [api.post(path, json=[instance]), api.post(path, content=matrix)]
        answers = [api.predict([instance]), *map(ok, files)]
        return [[note.split(",")[0] for note in answer.get("notes", [])] for answer in answers]

    rows = [{"area": n, "spot": [n, -n], "y": "ab"[n % 2]} for n in range(4)]
    api.upload(rows, target="y", missing=-999)
    assert notes() == [[f"No stored row lacks '{column}'"]] * 3
    api.append([instance | {"y": "a"}])
    assert notes() == [[]] * 3


@pytest.mark.parametrize("gap", [None, "?"])
def test_a_missing_category_is_noted_once_the_last_such_row_has_gone(api, gap):
    api.upload(TABLE + "4,4,?,z\n", target="y")
    assert "notes" not in api.predict([[1, 1, gap]])
    ok(api.delete("/datasets/data/rows?id=3"))
    assert "No stored row lacks 'kind'" in api.predict([[1, 1, gap]])["notes"][0]


def test_gaps_in_vectors_are_counted_for_a_dataset_of_format_1(server, api):
    spots = [[0, None], [1, None], [2, 2], [3, 3]]
    api.upload([{"spot": spot, "y": "ab"[n % 2]} for n, spot in enumerate(spots)], target="y")
    with store_of(server) as store, store.write("data") as writer:
        uncounted = {"version": writer.version, "format": 1, "missing": {}}
        writer.put_manifest(json.dumps(json.loads(writer.manifest()) | uncounted).encode())
        writer.commit()

    def is_noted():
        return "notes" in api.predict([{"spot": [1, None]}])

    assert not is_noted()
    for row, lacks_none in (0, False), (1, True):
        ok(api.delete("/datasets/data/rows", params={"id": row}))
        assert is_noted() == lacks_none
