"""Neighbours come with the stored columns that are asked for."""

import json

from tests.calls import ok, refusal

TABLE = """x,^note$,sold,at,y
1,near,2024-03-01,"[1, 2]",1.5
2,,,"[3, 4]",2.5
9,far,2024-05-01,"[5, 6]",9.5
"""
COLUMNS = ["^note$", "sold", "at", "y"]


def stored(api, voters):
    page = ok(api.get("/datasets/data/rows", params={"id": [voter["id"] for voter in voters]}))
    return [{name: row[name] for name in COLUMNS} for row in page["rows"]]


def test_each_neighbour_has_its_stored_cells_through_edits(api):
    api.upload(TABLE, target="y", features="x", k=3, weights="gaussian")
    for _ in range(2):
        for voters in api.predict([[0], [8]], neighbors=COLUMNS)["neighbors"]:
            assert [voter["row"] for voter in voters] == stored(api, voters)
        api.append([{"x": 7, "^note$": "new", "y": 7.5}])
        api.delete("/datasets/data/rows?id=0")
    assert "row" not in api.predict([[0]], neighbors=True)["neighbors"][0][0]


def test_files_and_v2_take_columns_too(api):
    api.upload(TABLE, target="y", features="x", k=2)
    expected = api.predict([[0]], neighbors=["sold", "y"])["neighbors"]
    query = {"neighbors": ["sold", "y"], "answer": "json"}
    assert (
        ok(api.post("/datasets/data/predict", params=query, content="x\n0\n"))["neighbors"]
        == expected
    )
    tensor = {"name": "x", "datatype": "FP64", "shape": [1], "data": [0]}
    inference = {"inputs": [tensor], "parameters": {"neighbors": "sold,y"}}
    rows = ok(api.post("/v2/models/data/infer", json=inference))["outputs"][-1]
    assert (rows["name"], rows["shape"]) == ("neighbor_rows", [1, 2])
    assert list(map(json.loads, rows["data"])) == [voter["row"] for voter in expected[0]]


def test_an_unknown_column_is_named(api):
    api.upload(TABLE, target="y", features="x")
    assert "Did you mean 'sold'" in refusal(api.ask([[0]], neighbors=["sould"]), 422)


def test_any_column_name_is_a_key(api):
    api.upload([{"x": 1, '5% "off" %b': "%s", "y": 0.5}], target="y", features="x")
    [[shown]] = api.predict([[1]], neighbors=['5% "off" %b'])["neighbors"]
    assert shown["row"] == {'5% "off" %b': "%s"}
    assert api.predict([[1]], neighbors=[])["neighbors"][0][0]["row"] == {}


def test_an_id_that_names_several_rows_gets_no_list(api):
    api.upload("id,x,y\n100,0,0.5\n100,1,1.5\n101,5,2.5\n", target="y", features="x")

    def around(*ids):
        return api.post("/datasets/data/neighbors", json={"ids": ids, "by": "column", "k": 1})

    assert [one["id"] for [one] in ok(around(101, 101))["neighbors"]] == [1, 1]
    assert "2 ids name 3 rows" in refusal(around(100, 101), 422)
