"""Which columns hold dates, and how each is read."""

from datetime import datetime

import pytest

from vizinho.errors import InvalidInputError


@pytest.mark.parametrize("copies", [1, 100])
@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("2024-03-13", datetime(2024, 3, 13)),
        ("2024/3/13 7:05", datetime(2024, 3, 13, 7, 5)),
        ("2024-03-13T07:05:09.25Z", datetime(2024, 3, 13, 7, 5, 9, 250000)),
        ("2024-03-13 23:00:00-03:30", datetime(2024, 3, 14, 2, 30)),
        ("13.03.2024", datetime(2024, 3, 13)),
        ("20141013T070509", datetime(2014, 10, 13, 7, 5, 9)),
        ("20141013T0705+0100", datetime(2014, 10, 13, 6, 5)),
        ("3/13/24 12:30 AM", datetime(2024, 3, 13, 0, 30)),
        ("13-Mar-99", datetime(1999, 3, 13)),
        ("March 13th, 2024", datetime(2024, 3, 13)),
        ("13 de março de 2024", datetime(2024, 3, 13)),
        ("Wed, 13 Mar 2024 07:05:09 GMT", datetime(2024, 3, 13, 7, 5, 9)),
        ("2024-03", datetime(2024, 3, 1)),
    ],
)
def test_dates_count_as_their_point_in_utc(column, cell, moment, copies):
    assert column([cell, "NA"] * copies)["x"] == [moment, None] * copies


def test_the_order_of_day_and_month_is_decided_per_column(column):
    assert column(["01/02/2024", "13/02/2024"])["x"][0] == datetime(2024, 2, 1)
    assert column(["01/02/2024", "02/13/2024"])["x"][0] == datetime(2024, 1, 2)
    assert column(["01/02/2024"], date_format="%m/%d/%Y")["x"] == [datetime(2024, 1, 2)]
    with pytest.raises(InvalidInputError, match=r"Line 3.*date_format"):
        column(["01/01/2024", "01/02/2024"])
    with pytest.raises(InvalidInputError, match="orders day and month otherwise"):
        column(["13/02/2024", "02/13/2024"])


def test_date_format_claims_only_the_numbers_that_fit_it(column):
    table = column(["20240131", "20240201"], date_format="%Y%m%d")
    assert table.kinds == {"x": "date", "n": "number"}
    assert table["x"][0] == datetime(2024, 1, 31)


def test_an_impossible_date_is_refused(column):
    with pytest.raises(InvalidInputError, match=r"Line 102.*'2024-02-30' is not a date"):
        column(["2024-02-28"] * 100 + ["2024-02-30"])


def test_release_numbers_are_not_dates(column):
    assert column(["1.2.10", "1.3.11"]).kinds["x"] == "category"


@pytest.mark.parametrize(
    ("name", "cells", "years", "later"),
    [
        ("x", ["25/03/55", "14/07/60", "20/01/72"], [1955, 1960, 1972], 1940),
        ("x", ["25/03/30", "14/07/45", "20/01/99"], [1930, 1945, 1999], 1940),
        ("x", ["25/03/98", "14/07/05", "20/01/35"], [1998, 2005, 2035], 2040),
        ("x", ["25/03/25", "14/07/40", "20/01/56"], [2025, 2040, 2056], 2040),
        ("date_of_birth", ["25/03/05", "14/07/10"], [2005, 2010], 1940),
        ("expiry", ["25/03/55", "14/07/60"], [2055, 2060], 2040),
    ],
)
def test_the_century_is_a_fact_of_the_column(upload, monkeypatch, name, cells, years, later):
    monkeypatch.setattr("vizinho.tables.infer.date_tally.this_year", lambda: 2027)
    table = upload(f"{name},y\n" + "".join(f"{cell},a\n" for cell in cells))
    assert [moment.year for moment in table[name]] == years
    monkeypatch.setattr("vizinho.tables.infer.date_tally.this_year", lambda: 2090)
    assert table.schema.cell(name, "13/01/40").year == later
