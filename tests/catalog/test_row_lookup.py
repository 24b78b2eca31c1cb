"""An id never picks a row that the caller may not have meant."""

import pytest

from tests.calls import ok, refusal

ROWS = "/datasets/data/rows"


def upload(api, ids, header="id", **options):
    lines = [f"{row_id},{at},{at}.5" for at, row_id in enumerate(ids)]
    api.upload("\n".join([f"{header},x,y", *lines, ""]), target="y", **options)


def xs(api, **query):
    return [row["x"] for row in ok(api.get(ROWS, params=query))["rows"]]


@pytest.mark.parametrize("header", ["id", "ID", "Id"])
@pytest.mark.parametrize("method", ["GET", "DELETE"])
@pytest.mark.parametrize("ids", [range(1, 31), [1, 2, *range(4, 32)], range(30, 0, -1)])
def test_an_id_with_two_readings_is_refused(api, header, method, ids):
    upload(api, ids, header)
    detail = refusal(api.request(method, ROWS, params={"id": 3}), 422)
    assert all(part in detail for part in ("row number 3", f"'{header}'", "by=row", "by=column"))
    assert len(xs(api)) == 30


def test_each_reading_can_be_asked_for(api):
    upload(api, [*range(1, 30), 5])
    assert xs(api, id=[3, 1], by="row") == [3, 1]
    assert xs(api, id=[3, 5, 1], by="column") == [2, 4, 29, 0]
    assert ok(api.delete(ROWS, params={"id": 5, "by": "column"}))["deleted"] == 2
    refusal(api.delete(ROWS, params={"id": [6, 5], "by": "column"}), 404)
    ok(api.delete(ROWS, params={"id": 3, "by": "row"}))
    assert xs(api, limit=4) == [0, 1, 2, 5]


@pytest.mark.parametrize("ids", [range(30), range(1000, 1030), [f"A{n}" for n in range(30)]])
def test_an_id_with_one_reading_needs_no_more(api, ids):
    upload(api, ids)
    assert xs(api, id=3) == [3]


def test_a_value_of_the_id_column_is_not_taken_for_an_unknown_row(api):
    upload(api, [f"A{n}" for n in range(30)])
    assert "by=column" in refusal(api.get(ROWS, params={"id": "A7"}), 422)
    assert xs(api, id="A7", by="column") == [7]


def test_a_declared_id_is_the_only_reading(api):
    upload(api, range(1, 31), id="id")
    assert xs(api, id=3) == xs(api, id=3, by="row") == xs(api, id=3, by="column") == [2]


@pytest.mark.parametrize("header", ["ID", "Id", "_id"])
def test_only_the_exact_name_id_replaces_numbered_rows(api, header):
    api.upload("x,y\n0,0.5\n1,1.5\n2,2.5\n3,3.5\n", target="y")
    response = api.post(ROWS, content=f"{header},x,y\n1,7,7.5\n2,8,8.5\n")
    assert f"'{header}'" in refusal(response, 422)
    assert xs(api) == [0, 1, 2, 3]
    assert api.append("id,x,y\n1,7,7.5\n")["replaced"] == 1
