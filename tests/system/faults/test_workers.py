"""Reading while others write, in one process and in two."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from bench.kills import kill_repeatedly
from tests.calls import Api, ok, refusal


def line(points, targets):
    return {"features": [[point] for point in points], "targets": list(targets)}


@pytest.fixture
def either(pair):
    """A client whose every request has a new connection, and so may reach either worker."""
    with Api(pair.url) as client:
        client.headers["Connection"] = "close"
        yield client


def test_adding_during_a_search(api):
    api.upload(line([0, 1, 2], [10, 20, 30]), task="regression")
    batches = [line(range(start, start + 500), [999] * 500) for start in range(1000, 21_000, 500)]
    with ThreadPoolExecutor(2) as pool:
        appends = [pool.submit(api.append, batch) for batch in batches]
        while not appends[-1].done():
            assert api.predict([[0]], k=3)["predictions"] == [20]
    assert max(append.result()["rows"] for append in appends) == 20_003


def test_workers_agree(either):
    either.upload(line([0, 2], [10, 30]), task="regression")
    assert {either.predict([[1]], k=2)["predictions"][0] for _ in range(20)} == {20}
    either.upload(line([0, 2], [100, 300]), task="regression")
    assert {either.predict([[1]], k=2)["predictions"][0] for _ in range(50)} == {200}
    either.delete("/datasets/data")
    for _ in range(20):
        refusal(either.ask([[1]]), 404)


def test_a_worker_answers_a_large_batch(either):
    either.upload(line(range(20_000), range(20_000)), task="regression")
    answer = either.predict([[at + 0.25] for at in range(10_000)], k=2)
    assert answer["predictions"] == [at + 0.5 for at in range(10_000)]


def test_concurrent_writers_lose_nothing_and_read_their_writes(either):
    either.upload(line([-1], [0.5]))

    def write(point):
        changed = either.append(line([point], [point]))
        where = {"target": {"gte": 0}}
        assert either.predict([[point]], k=1, where=where)["predictions"] == [point]
        if point % 2:
            ok(either.delete("/datasets/data/rows", params={"id": changed["first_id"]}))
        return changed["version"], changed["first_id"]

    with ThreadPoolExecutor(6) as pool:
        versions, ids = zip(*pool.map(write, range(60)), strict=True)
    assert len(set(versions)) == len(set(ids)) == 60
    rows = ok(either.get("/datasets/data/rows"))["rows"][1:]
    assert sorted(row["target"] for row in rows) == list(range(0, 60, 2))


def test_acknowledged_writes_survive_kills(pair, either):
    either.upload("x,city,label\n0,Natal,a\n1,,b\n5,Recife,b\n", "kept", target="label")
    before = either.predict([[2, "Natal"]], "kept", neighbors=True)
    counts = kill_repeatedly(pair, kills=2, seed=0)
    assert counts["acknowledged"] > 0
    assert either.predict([[2, "Natal"]], "kept", neighbors=True) == before
