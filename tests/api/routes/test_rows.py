"""Paging, appending, replacing and deleting, and what each refuses."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.calls import ok, refusal
from tests.watching import Scraped, eventually, store_of

ROWS = "/datasets/data/rows"
NUMBERED = "x,price\n0,10.5\n1,20.5\n2,30.5\n"
KEYED = "code,x,price\na,0,10.5\nb,1,20.5\nc,2,30.5\n"


def test_a_page_has_ids_and_rows_that_append_again(api):
    records = [
        {"day": f"2024-01-{day}T08:30:00", "at": [day, 0.5], "note": None, "ok": day > 20}
        for day in (13, 21, 28)
    ]
    api.upload(records, target="ok")
    page = ok(api.get(ROWS, params={"offset": 1, "limit": 5}))
    assert (page["total"], page["ids"], page["rows"]) == (3, [1, 2], records[1:])
    api.append(page["rows"])
    assert ok(api.get(ROWS, params={"id": [4, 3]}))["rows"] == records[:0:-1]


def test_a_sample_is_the_same_each_time(api):
    api.upload({"features": [[at] for at in range(500)], "targets": [0, 1] * 250})
    first, second = (ok(api.get(ROWS, params={"sample": 20}))["ids"] for _ in range(2))
    assert first == second == sorted(set(first))
    assert len(first) == 20
    assert first[-1] > 250


def test_a_retry_with_ids_adds_nothing(api):
    api.upload(KEYED, target="price", id="code")
    first, again = (api.append("code,x,price\nd,3,1\na,9,2\n") for _ in range(2))
    assert (first["added"], first["replaced"], first["rows"]) == (1, 1, 4)
    assert (again["added"], again["replaced"], again["rows"]) == (0, 2, 4)
    assert again["version"] > first["version"]


def test_a_replaced_row_counts_as_the_latest(api):
    api.upload({"features": [[0], [0]], "targets": ["a", "b"], "ids": [7, 8]})
    assert api.predict([[0]], k=1)["predictions"] == ["a"]
    api.append({"features": [[0]], "targets": ["a"], "ids": [7]})
    assert api.predict([[0]], k=1)["predictions"] == ["b"]


def test_a_row_number_is_never_reused(api):
    api.upload(NUMBERED, target="price")
    ok(api.delete(ROWS, params={"id": 2}))
    assert api.append("x,price\n5,1\n")["first_id"] == 3
    assert "never reused" in refusal(api.post(ROWS, content="id,x,price\n2,5,1\n"), 422)
    assert api.append("id,x,price\n1.0,5,1\n")["replaced"] == 1


@pytest.mark.parametrize(
    ("method", "query", "body", "status", "words"),
    [
        ("POST", {}, "code,x,price\nd,1,1\nd,2,2\n", 422, "lines 2 and 3"),
        ("POST", {}, "code,x,price\nd,1,1\n,2,2\n", 422, "id is missing"),
        ("POST", {}, "code,x,price\nd,1,1\ne,many,2\n", 422, "many"),
        ("POST", {}, "code,x,z,price\nd,1,1,1\n", 422, "z"),
        ("POST", {}, "code,x,price\nd,1,\n", 422, "price"),
        ("POST", {}, "", 422, "empty"),
        ("DELETE", {"id": ["a", "nobody"]}, None, 404, "nobody"),
        ("DELETE", {}, None, 422, "`id`"),
        ("GET", {"id": "nobody", "format": "csv"}, None, 404, "nobody"),
        ("GET", {"id": "a", "limit": 1}, None, 422, "Choose rows"),
    ],
)
def test_a_refusal_changes_nothing(api, method, query, body, status, words):
    api.upload(KEYED, target="price", id="code")
    before = ok(api.get(ROWS))
    assert words in refusal(api.request(method, ROWS, params=query, content=body), status)
    assert ok(api.get(ROWS)) == before


@pytest.mark.parametrize("row_id", ["-1", "one", "1.5", "9" * 30, ""])
def test_a_numbered_dataset_takes_only_row_numbers(api, row_id):
    api.upload(NUMBERED, target="price")
    assert "row number" in refusal(api.post(ROWS, content=f"id,x,price\n{row_id},1,1\n"), 422)
    assert "row number" in refusal(api.delete(ROWS, params={"id": row_id}), 422)


def test_an_emptied_dataset_keeps_its_columns(api):
    api.upload(NUMBERED, target="price")
    ok(api.delete(ROWS, params={"id": [0, 1, 2]}))
    assert api.get(ROWS, params={"format": "csv"}).text.split() == ["x,price"]
    assert "two" in refusal(api.change(metric="haversine"), 422)
    api.append("x,price\n4,1.5\n")
    assert api.predict([[0]])["predictions"] == [1.5]


@pytest.mark.parametrize("shift", range(5))
def test_any_column_name_can_have_any_role(api, shift):
    awkward = ["*", "^a$", "id", "a", "^.*$"]
    key, number, city, weight, target = names = awkward[shift:] + awkward[:shift]
    cells = [(f"k{at}", at + 0.5, f"c{at % 2}", 1.0, f"t{at % 3}") for at in range(300)]
    records = [dict(zip(names, row, strict=True)) for row in cells]
    options = {"target": target, "id": key, "row_weight": weight, "features": [number, city]}
    api.upload(records[:-1], **options)
    api.append(records[-2:])
    ok(api.delete(ROWS, params={"id": "k0"}))
    assert ok(api.get(ROWS, params={"limit": 300}))["rows"] == records[1:]
    where = {key: {"ne": "k1"}, number: {"lt": 9}, city: "c1", weight: 1, target: ["t1"]}
    answer = api.predict([{number: 0, city: "c0"}], k=1, where=where, neighbors=True)
    assert answer["neighbors"][0][0]["id"] == "k7"
    for format in ("csv", "parquet"):
        api.upload(api.get(ROWS, params={"format": format}).content, "again", **options)
        assert ok(api.get("/datasets/again/rows", params={"limit": 300}))["rows"] == records[1:]


def test_a_stored_column_named_id_is_not_a_row_number(api):
    api.upload("id,x,price\n1,0,1.5\n0,1,2.5\n", target="price")
    changed = api.append("id,x,price\n0,2,3.5\n")
    assert (changed["added"], changed["first_id"]) == (1, 2)


def test_appends_that_wait_for_one_dataset_hold_up_no_other(api, server):
    for name in ("data", "other"):
        api.upload(NUMBERED, name, target="price")
    with store_of(server) as store, ThreadPoolExecutor(6) as pool, store.write("data"):
        waiting = [pool.submit(api.append, NUMBERED) for _ in range(6)]
        eventually(lambda: Scraped(api).total("queue_depth", queue="writes") == 6)
        assert api.append(NUMBERED, "other")["rows"] == 6
    assert sorted(one.result()["rows"] for one in waiting) == [6, 9, 12, 15, 18, 21]
