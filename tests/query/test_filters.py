"""`where`: only the rows that match vote."""

import pytest

from tests.calls import refusal

TABLE = """code,x,city,year,sold,note,price
a,0,Recife,2019,2024-01-15,first,1.5
b,1,Natal,2020,2024-02-15,,2.5
c,2,Recife,2021,2024-03-15,third,3.5
d,3,,,,fourth,4.5
"""
INSTANCE = {"x": 0}


@pytest.fixture(autouse=True)
def dataset(api):
    api.upload(TABLE, target="price", id="code", features="x")


@pytest.mark.parametrize(
    ("where", "ids"),
    [
        ({"city": "Recife"}, "ac"),
        ({"city": "Recife", "year": {"gte": 2020}}, "c"),
        ({"CITY ": ["Natal", None]}, "bd"),
        ({"city": {"ne": "Recife"}}, "bd"),
        ({"city": None}, "d"),
        ({"year": {"gt": 2019, "lte": "2021"}}, "bc"),
        ({"year": {"lt": 10000}}, "abc"),
        ({"year": 2020.0}, "b"),
        ({"x": {"gt": 0.5}}, "bcd"),
        ({"sold": {"lt": "2024-03-01"}}, "ab"),
        ({"note": "third"}, "c"),
        ({"price": {"in": [2.5, 4.5]}}, "bd"),
        ({"code": {"ne": "a"}}, "bcd"),
    ],
)
def test_matching_rows_vote(api, where, ids):
    answer = api.predict([INSTANCE], k=len(ids), where=where, neighbors=True)
    assert "".join(found["id"] for found in answer["neighbors"][0]) == ids
    too_many = api.ask([INSTANCE], k=len(ids) + 1, where=where)
    assert f"{len(ids)} row" in refusal(too_many, 422)


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ({"cty": "Recife"}, "city"),
        ({"x": {"near": 1}}, "gte"),
        ({"x": {}}, "gte"),
        ({"x": {"in": 1}}, "list"),
        ({"x": {"gt": None}}, "needs a value"),
        ({"x": "many"}, "many"),
        ({"x": {"eq": [1]}}, "x"),
        ({"city": []}, "0 rows"),
    ],
)
def test_a_bad_filter_is_explained(api, where, words):
    assert words in refusal(api.ask([INSTANCE], k=1, where=where), 422)
