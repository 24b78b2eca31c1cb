"""Above 10,000 rows a write builds on the last version. Every process must still answer alike."""

import numpy as np
import polars as pl
import pytest

from bench.servers import Server
from tests.calls import Api, ok

ROWS = 12_000
OPTIONS = {"target": "label", "row_weight": "weight"}
INSTANCES = [{"x": x, "y": 3, "city": "Natal"} for x in (0, 2.5, 7, 99)]


def table(random, count, labels=("oak", "elm"), cities=("Natal", "Recife")):
    return pl.DataFrame(
        {
            "x": random.integers(10, size=count),
            "y": random.integers(10, size=count),
            "city": random.choice(cities, count),
            "note": [f"note {value:x>200}" for value in random.integers(2**62, size=count)],
            "weight": random.integers(1, 4, size=count),
            "label": random.choice(labels, count),
        }
    )


def answers(api, name="data"):
    """With many rows at each point, the neighbours also show that ties go to the earlier row."""
    asked = [{}, {"where": {"city": "Recife", "x": {"lt": 5}}}, {"where": {"label": "elm"}}]
    found = [api.predict(INSTANCES, name, k=80, neighbors=True, **options) for options in asked]
    return [(answer["probabilities"], answer["neighbors"]) for answer in found]


def distance_to_origin(api):
    origin = {"x": -1, "y": -1, "city": "Natal"}
    return api.predict([origin], k=1, neighbors=True)["neighbors"][0][0]["distance"]


@pytest.fixture(scope="module")
def second(server):
    """Another process on the same database, which learns of each write from there."""
    with Server(server.data_dir.parent) as other:
        yield other


@pytest.mark.parametrize("own_ids", [False, True], ids=["row numbers", "text ids"])
def test_edits_answer_alike_in_every_process(api, second, own_ids):
    random = np.random.default_rng(own_ids)
    key = "key {}".format if own_ids else int
    # Unscaled numbers do not depend on the fit, so a fresh upload must agree at every step.
    options = OPTIONS | {"scaling": "none", "class_weight": "balanced"}
    rows = table(random, ROWS).with_columns(id=pl.Series(map(key, range(ROWS))))
    if own_ids:
        api.upload(rows.write_csv(), id="id", **options)
    else:
        api.upload(rows.drop("id").write_csv(), **options)
    count = ROWS
    with Api(second.url) as other:
        for step in range(9):
            nearest = api.predict([INSTANCES[step % 4]], k=40, neighbors=True)["neighbors"][0]
            voters = [found["id"] for found in nearest]
            chosen = random.choice(voters, 8, replace=False).tolist()
            rows = rows.filter(~pl.col("id").is_in(chosen))
            if step % 2:
                ok(api.delete("/datasets/data/rows", params={"id": chosen}))
            else:
                added = 1500 if step == 4 else 20
                ids = pl.Series([*chosen, *map(key, range(count, count + added))])
                cities = ("Natal", "Recife", "Belém") if step == 6 else ("Natal", "Recife")
                new = table(random, len(ids), ("oak", f"new {step}"), cities).with_columns(id=ids)
                (other if step == 2 else api).append(new.write_csv())
                rows, count = pl.concat([rows, new]), count + added
            if step in (1, 3, 5, 8):
                api.upload(rows.write_csv(), "fresh", id="id", **options)
                assert answers(api) == answers(other) == answers(api, "fresh")


def test_the_encoder_is_refitted_by_the_documented_rule(api, second):
    random = np.random.default_rng(0)
    api.upload(table(random, ROWS).write_csv(), **OPTIONS)
    far = table(random, ROWS // 10).with_columns(x=1000)
    fitted = distance_to_origin(api)

    api.append(far.head(-2).write_csv())
    ok(api.delete("/datasets/data/rows", params={"id": ROWS}))
    assert distance_to_origin(api) == fitted
    second.kill()
    second.start()
    with Api(second.url) as restarted:
        assert answers(restarted) == answers(api)

    api.append(far.head(1).write_csv())
    assert (refitted := distance_to_origin(api)) < fitted
    api.append(far.head(1).write_csv())
    assert distance_to_origin(api) == refitted
    api.append(far.head(1).with_columns(city=pl.lit("Belém")).write_csv())
    assert distance_to_origin(api) == refitted
    api.append(far.head(1).with_columns(x=1e6).write_csv())
    assert distance_to_origin(api) != refitted


def test_pages_and_picks_cross_chunks(api):
    rows = table(np.random.default_rng(0), 25_000)
    api.upload(rows.write_csv(), **OPTIONS)
    ok(api.delete("/datasets/data/rows", params={"id": [0, 9_000, 24_999]}))
    pages = [
        ok(api.get("/datasets/data/rows", params={"offset": offset, "limit": 10_000}))
        for offset in range(0, 40_000, 10_000)
    ]
    ids = [row_id for page in pages for row_id in page["ids"]]
    assert ids == [number for number in range(1, 24_999) if number != 9_000]
    assert [row for page in pages for row in page["rows"]] == rows[ids].to_dicts()
    picked = ok(api.get("/datasets/data/rows", params={"id": [24_998, 1, 12_345, 1]}))
    assert picked["rows"] == rows[[24_998, 1, 12_345, 1]].to_dicts()
