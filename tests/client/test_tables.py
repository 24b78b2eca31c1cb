"""However the same rows are held, and however they travel, the answer is `/predict`'s."""

import datetime as dt
import subprocess
import sys
from collections import namedtuple
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from vizinho import ApiError, Client, VizinhoError
from vizinho.models.predictions import PredictResponse

ASKED = {"k": 3, "weights": "distance", "neighbors": True, "novelty": True, "coverage": 0.8}
random = np.random.default_rng(6)
VECTORS = random.normal(size=(60, 4)).astype(np.float32)
LABELS = random.choice(["007", "NA", "7"], 60)
RECORDS = [
    {
        "size": None if at % 7 == 0 else float(random.normal()),
        "rooms": None if at % 11 == 0 else int(random.integers(9)),
        "town": None if at % 5 == 0 else str(random.choice(["São Paulo", "Recife"])),
        "sold": None if at % 9 == 0 else f"2024-03-{at % 28 + 1:02}T12:00:00",
        "new": None if at % 13 == 0 else bool(at % 3),
        "price": float(random.normal()),
    }
    for at in range(60)
]


def by_json(api, instances, **options):
    return PredictResponse(**api.predict(instances, **options))


def pandas_frame():
    frame = pd.DataFrame(RECORDS, index=range(900, 840, -1))
    return frame.assign(sold=pd.to_datetime(frame["sold"]))


def in_another_zone():
    frame = pandas_frame()
    return frame.assign(sold=frame["sold"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"))


TABLES = {
    "records": lambda: RECORDS,
    "pandas": pandas_frame,
    "pandas, nullable": lambda: pandas_frame().convert_dtypes(),
    "pandas, objects": lambda: pandas_frame().astype(object),
    "pandas, categories": lambda: pandas_frame().astype({"town": "category"}),
    "pandas, zoned": in_another_zone,
    "pandas, named index": lambda: pandas_frame().set_index("size"),
    "pandas records": lambda: pandas_frame().to_dict("records"),
    "pandas rows": lambda: [row for _, row in pandas_frame().convert_dtypes().iterrows()],
    "polars": lambda: pl.DataFrame(RECORDS).with_columns(pl.col("sold").str.to_datetime()),
    "polars, lazy with NaN": lambda: pl.LazyFrame(RECORDS).with_columns(
        pl.col("size").fill_null(np.nan)
    ),
}


@pytest.mark.parametrize("table", TABLES.values(), ids=TABLES)
def test_a_table_uploads_and_predicts_as_its_json_does(client, api, table):
    api.upload(RECORDS, target="price")
    expected = by_json(api, RECORDS, **ASKED)
    assert client.predict("data", table(), **ASKED) == expected
    assert client.predict("data", table(), batch_rows=25, **ASKED) == expected
    client.upload("other", table(), target="price")
    assert client.rows("other").rows == client.rows("data").rows


def test_pandas_needs_no_pyarrow(server, api):
    code = """if True:
        import sys
        sys.modules["pyarrow"] = None
        import pandas, vizinho
        frame = pandas.DataFrame({"word": ["a", None, "c"], "n": [1, None, 3], "y": list("pqr")})
        frame = frame.astype({"n": "Int64", "y": "category"})
        client = vizinho.Client(sys.argv[1])
        client.upload("data", frame, target="y")
        print(*client.predict("data", frame, k=1).predictions)
    """
    printed = subprocess.check_output([sys.executable, "-c", code, server.url], text=True)
    assert printed == "p q r\n"


@pytest.mark.parametrize("count", [3, 700])
@pytest.mark.parametrize(
    "hold",
    [
        np.asarray,
        np.asfortranarray,
        np.ndarray.tolist,
        list,
        lambda queries: [tuple(row) for row in queries],
        lambda queries: (row for row in queries.tolist()),
        lambda queries: queries.astype(object),
        np.ma.masked_invalid,
        pd.DataFrame,
        lambda queries: pd.DataFrame({"features": list(queries)}),
        lambda queries: pl.DataFrame({"features": queries}),
    ],
)
def test_vectors_predict_as_their_json_does(client, api, hold, count):
    client.upload("data", VECTORS, LABELS, ids=pd.Series(range(100, 160)))
    assert client.rows("data", 100).rows[0]["features"] == VECTORS[0].tolist()
    queries = np.random.default_rng(count).normal(size=(count, 4)).astype(np.float32)
    queries[1, 2] = np.nan
    instances = np.where(np.isnan(queries), None, queries.astype(float)).tolist()
    assert client.predict("data", hold(queries), **ASKED) == by_json(api, instances, **ASKED)


@pytest.mark.parametrize("hold", [np.asarray, np.ndarray.tolist])
def test_a_large_matrix_may_hold_category_codes(client, api, hold):
    rows = random.integers(5, size=(1500, 3))
    client.upload("data", rows, target=-1, categorical=["column_1"])
    where = {"column_2": {"gte": np.int64(2)}}
    expected = by_json(api, rows[:, :2].tolist(), where={"column_2": {"gte": 2}})
    assert client.predict("data", hold(rows[:, :2]), where=where) == expected


@pytest.mark.parametrize(("hold", "x"), [(np.array, 1), (list, 1), (list, 1.0)])
def test_a_long_code_keeps_its_digits_in_a_large_batch(client, hold, x):
    rows = [{"code": str(2**60 + at), "x": at % 2, "y": f"class {at}"} for at in range(4)]
    client.upload("data", rows, target="y", categorical=["code"], k=1)
    assert set(client.predict("data", hold([[2**60 + 3, x]] * 1100)).predictions) == {"class 3"}


def test_large_batches_go_in_binary_and_in_parts(server, api):
    sent, done = [], []
    hooks = {"request": [lambda request: sent.append(request.read()[:6])]}
    api.upload({"features": VECTORS.tolist(), "targets": LABELS.tolist()})
    queries = random.normal(size=(30_000, 4))
    with Client(server.url, event_hooks=hooks) as client:
        answer = client.predict("data", queries.tolist(), progress=lambda *n: done.append(n))
    assert sent == [b"\x93NUMPY"] * 2
    assert done == [(25_000, 30_000), (30_000, 30_000)]
    assert answer == by_json(api, queries.tolist())


def test_a_row_with_nothing_in_it_is_still_answered(client, api):
    api.upload(RECORDS, target="price")
    frame = pandas_frame().drop(columns="price")
    instances = [{name: row[name] for name in frame} for row in RECORDS]
    assert set(instances[0].values()) == {None}
    assert client.predict("data", frame) == by_json(api, instances)
    assert client.predict("data", frame[:1]) == by_json(api, instances[:1])


def test_a_frame_is_told_of_an_unseen_category(client, houses):
    flat = {"area": 80, "bedrooms": 2, "district": "Atlantis"}
    answer = client.predict("houses", pl.DataFrame([flat]))
    assert "Atlantis" in answer.notes[0]
    assert answer == client.predict("houses", flat)


def test_scalars_of_any_library_are_their_values(client, api):
    api.upload(RECORDS, target="price")
    plain = {"size": 0.25, "rooms": 3, "town": "Recife", "sold": "2024-03-05", "new": True}
    Row = namedtuple("Row", plain)
    instances = [
        Row(np.float32(0.25), np.int8(3), np.str_("Recife"), dt.date(2024, 3, 5), np.True_),
        plain | {"size": Decimal("0.250"), "sold": np.datetime64("2024-03-05", "ns")},
        plain | {"sold": pd.Timestamp("2024-03-04 21:00-03:00")},
    ]
    assert client.predict("data", instances, **ASKED) == by_json(api, [plain] * 3, **ASKED)


@pytest.mark.parametrize("count", [1, 600])
@pytest.mark.parametrize("hold", [np.asarray, np.ndarray.tolist, pd.DataFrame])
def test_infinity_is_not_a_missing_value(client, hold, count):
    client.upload("data", VECTORS, LABELS)
    with pytest.raises(VizinhoError, match="finite"):
        client.predict("data", hold(np.full((count, 4), np.inf)))


@pytest.mark.parametrize(
    "instances",
    [
        [],
        np.empty((0, 4)),
        pd.DataFrame(),
        [1, 2, 3, 4],
        np.ones(3000),
        np.ones((600, 4, 2)),
        np.ones((600, 4), complex),
        [[1, 2, 3, 4]] * 600 + [[1]],
        [[1, 2, 3, 4]] * 600 + [[1, 2, 3, True]],
        [[object()] * 4],
        pd.DataFrame([[object()] * 4]),
        pd.DataFrame([[1, 2, 3, 4]], columns=list("abca")),
        None,
    ],
)
def test_what_is_no_batch_of_instances_is_refused(client, instances):
    client.upload("data", VECTORS, LABELS)
    with pytest.raises(VizinhoError):
        client.predict("data", instances)


def test_an_error_in_a_later_part_tells_where_the_part_starts(client):
    client.upload("data", VECTORS, LABELS)
    with pytest.raises(ApiError, match=r"Instance 1: .*from instance 4"):
        client.predict("data", [[1, 2, 3, 4]] * 5 + [[1]], batch_rows=4)
