"""Whatever the cells, a table is read or refused with a reason: nothing else is raised."""

from contextlib import suppress
from datetime import date, time, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from vizinho.errors import InvalidInputError

TEXTS = [
    *("", " ", "NA", "None", "0", "1", "007", "1.0", "1.5", "1,5", "1.234", "1,234", "$5", "1e400"),
    *("-inf", "9" * 30, "true", "word", "'=1", "2024-01-01", "01/02/2024", "0001-01-01T00:00+05"),
    *("[1, 2]", "[]", "[1e999]", "(3)", "٣", "0e99999999999999999999"),
]
VALUES = st.sampled_from([*TEXTS, None, True, 0, 1, 2.5, 2**63, 1e300, [1, 2], [], ["a"], {"a": 1}])
OPTIONS = st.sampled_from(
    [
        *({}, {"task": "regression"}, {"task": "classification"}, {"id": "x"}, {"row_weight": "x"}),
        *({"ignore": ["x"]}, {"categorical": ["x"]}, {"text": ["x"]}, {"missing": ["1", "word"]}),
        *({"date_format": "%d%d%"}, {"thousands": "e"}, {"thousands": "-"}, {"thousands": "0"}),
    ]
)


def use(upload, body, options, later):
    with suppress(InvalidInputError):
        table = upload(body, **options)
        encoder = table.encoder()
        assert np.isfinite(encoder.encode(table.rows)).all()
        with suppress(InvalidInputError):
            assert np.isfinite(encoder.encode_instances([{"x": later, "n": 1}])[0]).all()
        table.append([{"x": later, "n": 1, "y": later}])


@given(st.lists(st.tuples(VALUES, VALUES), min_size=1, max_size=3), st.booleans(), OPTIONS, VALUES)
def test_any_cells(upload, rows, as_csv, options, later):
    body = [{"x": x, "n": n, "y": y} for n, (x, y) in enumerate(rows * (1 + 70 * (len(rows) == 2)))]
    if as_csv:
        body = "x,n,y\n" + "".join('"{x}",{n},"{y}"\n'.format(**row) for row in body)
    use(upload, body, options, later)


@pytest.mark.parametrize(
    "cells",
    [
        pl.Series([time(1), time(2)]),
        pl.Series([timedelta(1), None]),
        pl.Series([b"\xff", b"a"]),
        pl.Series([date(2024, 1, 1), None]),
        pl.Series([2**30, 0], dtype=pl.Int32).cast(pl.Date),
        pl.Series([2**64 - 1, 0], dtype=pl.UInt64),
        pl.Series([[float("nan")], [float("inf")]]),
        pl.Series([[[1]], [[2]]]),
        pl.Series([[date(2024, 1, 1)], []]),
        pl.Series([None, None]),
    ],
)
def test_any_type_in_any_role(upload, cells):
    for options in (
        {},
        {"id": "x"},
        {"row_weight": "x"},
        {"categorical": ["x"]},
        {"ignore": ["x"]},
    ):
        use(upload, pl.DataFrame({"x": cells, "n": [1, 2], "y": ["a", "b"]}), options, 1)
    for options in ({}, {"task": "regression"}):
        use(upload, pl.DataFrame({"x": [1, 2], "n": [1, 2], "y": cells}), options, 1)
