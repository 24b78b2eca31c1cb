from datetime import time, timedelta

import polars as pl
import pytest

from vizinho.errors import InvalidInputError
from vizinho.formats import CSV, PARQUET
from vizinho.tables import Schema

SIZES = pytest.mark.parametrize("copies", [1, 100])


@SIZES
@pytest.mark.parametrize(
    ("cells", "values", "unit"),
    [
        (["1248 CC", "998cc", "1248 CC", "0", " CC"], [1248, 998, 1248, 0, None], "CC"),
        (["80m²", "120 m2", "45 sqm"], [80, 120, 45], "m²"),
        (["3,5 kg", "1.200,5 Kg", "7 kgs"], [3.5, 1200.5, 7], "kg"),
        (["12 °C", "-3°C", "−4.5 ℃"], [12, -3, -4.5], "°C"),
        (["80平米", "１２０平米"], [80, 120], "平米"),
        (["25歳", "40歳"], [25, 40], "歳"),
        (["500 руб.", "1 200 руб."], [500, 1200], "руб."),
        (["12 किलो", "14 किलो"], [12, 14], "किलो"),
        (["km 12", "km 140"], [12, 140], "km"),
        (["Rs. 500", "Rs.1,200"], [500, 1200], "Rs."),
        (["%12", "%7,5"], [12, 7.5], "%"),
        (["$5/kg", "$6.50/kg"], [5, 6.5], "$ /kg"),
        (["6.1 l/100km", "7 l/100km"], [6.1, 7], "l/100km"),
        (["٢٥ كغ", "40 كغ"], [25, 40], "كغ"),
        (["RM1,200", "RM500"], [1200, 500], "RM"),
        (["9.8 m/s^2", "1 m/s^2"], [9.8, 1], "m/s^2"),
        (["5m", "80m"], [5, 80], "m"),
        (["3A", "1.5A"], [3, 1.5], "A"),
        (["1 day", "3 days"], [1, 3], "day"),
        (["06:00", "9:30 pm"], [21600, 77400], "s"),
        (["1h 25m", "19h", "5m"], [5100, 68400, 300], "s"),
        (["22:45", "06:00", "00:10 22 Mar", "00:10 (+1)"], [81900, 21600, 600, 600], "s"),
        (["45:30", "1:02:10"], [2730, 3730], "s"),
        (["1:52.5", "1:37.25", "1:55"], [112.5, 97.25, 115], "s"),
        (["0:45:00", "0:10:00", "0:30"], [2700, 600, 1800], "s"),
        (["120,- €", "1.200,– €", "140,50 €", "3,50- €"], [120, 1200, 140.5, -3.5], "€"),
        (["CHF 120.-", "CHF 7.50"], [120, 7.5], "CHF"),
        (["20 °C", "21 ºC"], [20, 21], "°C"),
    ],
)
def test_one_unit_makes_a_column_of_numbers(column, upload, cells, values, unit, copies):
    table = column(cells * copies)
    assert (table["x"], table.schema.by_name["x"].unit) == (values * copies, unit)
    assert [table.schema.cell("x", cell) for cell in cells] == values
    for dialect in (CSV, PARQUET):
        assert table.append(table.export(dialect)) == table.rows.rows()
        assert upload(table.export(dialect)).rows.equals(table.rows)


@SIZES
@pytest.mark.parametrize(
    "cells",
    [
        ["A1", "A2", "A3"],
        ["12B", "14B", "3B"],
        ["3A", "12L", "14C", "7F"],
        ["SKU 100", "SKU 200"],
        ["KM 123", "KM 456"],
        ["6E123", "AI 202", "UK955"],
        ["v1.2", "v1.10"],
        ["1st", "2nd", "4th", "5th"],
        ["4G", "5G"],
        ["00:10 22 Mar", "00:10 23 Mar"],
        ["RM101", "RM102"],
        ["M1.10", "M2.20"],
        ["10-20", "20-30"],
        ["2-door", "4-door"],
        ["25-Mar", "10-Mar"],
        ["17 May", "2 May"],
        ["12 High Street", "3 Mill Lane", "8 Park Road", "9 Low Way"],
    ],
)
def test_codes_stay_text(column, cells, copies):
    table = column(cells * 2 * copies)
    assert (table.kinds["x"], table["x"]) == ("category", cells * 2 * copies)


@pytest.mark.parametrize(
    "cells",
    [["1 stop", "2 stops", "non-stop"], ["512 GB", "1 TB"], ["1", "2", "3+"], ["2", "4", "more"]],
)
def test_the_levels_of_a_scale_stay_a_category(column, cells):
    assert column(cells * 20).kinds["x"] == "category"


@pytest.mark.parametrize("endings", [["K", "L"], [" Fall", " Spring"], [" Mar", " Apr"]])
def test_many_numbers_with_a_few_names_stay_a_category(column, endings):
    cells = [f"{number}{ending}" for number in range(1, 29) for ending in endings]
    assert column(cells * 3).kinds["x"] == "category"


@pytest.mark.parametrize(
    ("cells", "stray"),
    [
        (["$5", "$6", "€5"] * 20, "€5"),
        (["2 kg", "3 kg", "80 lb", "90 lb"], "80 lb"),
        (["2 kg", "3 kg"] * 50 + ["5 lb"], "5 lb"),
        (["1.2k", "3k", "4.5k", "500"], "500"),
        (["5%", "10%", "0.5"], "0.5"),
        (["9:30", "10:15", "9"], "9"),
        ([f"{n} m" for n in range(50)] + ["5 h"], "5 h"),
    ],
)
def test_a_number_in_another_unit_is_refused(column, cells, stray):
    with pytest.raises(InvalidInputError, match=f"column 'x': '{stray}'.*strays=missing"):
        column(cells)


def test_a_later_cell_may_leave_the_unit_out_but_not_change_it(column):
    schema = column(["2 kg", "80 kg"]).schema
    assert [schema.cell("x", cell) for cell in (85, "85", "85KG")] == [85] * 3
    for name, cell in (("x", "85 lb"), ("x", "12%"), ("n", "85 kg"), ("n", "06:00")):
        with pytest.raises(InvalidInputError, match="unit"):
            schema.cell(name, cell)
    assert column(["90 min", "45 min"]).schema.cell("x", "1h 25m") == 85


@SIZES
def test_a_later_bare_hour_is_not_taken_for_seconds(upload, copies):
    times = upload("at,y\n06:00,a\n21:00,b\n")
    assert times.append("at,y\n" + "77400,b\n" * copies) == [(77400, "b")] * copies
    for hour in "21", "21.30":
        with pytest.raises(InvalidInputError, match="such as 21:30"):
            times.append("at,y\n" + "77400,b\n" * copies + f"{hour},b\n")


@SIZES
def test_typed_times_equal_written_ones(upload, copies):
    row = {"at": time(21, 30), "took": timedelta(hours=30), "y": timedelta(minutes=85)}
    typed = upload(pl.DataFrame([row] * copies))
    written = upload("at,took,y\n" + "21:30,30:00:00,1h 25m\n" * copies, task="regression")
    assert typed.rows.rows() == written.rows.rows() == [(77400, 108000, 5100)] * copies
    assert written.append(pl.DataFrame([row])) == [(77400, 108000, 5100)]


def test_a_percentage_is_never_a_hundred_times_off(column):
    assert column(["5%", "90%"]).schema.cell("x", "0.5%") == 0.5
    assert column(["5", "90"]).schema.cell("x", "10%") == 10
    fractions = column(["0.05", "0.9"]).schema
    assert fractions.cell("x", "7%") == 0.07
    for schema, cell in ((fractions, "0.5%"), (column(["0.05", "2.5"]).schema, "10%")):
        with pytest.raises(InvalidInputError, match="could be"):
            schema.cell("x", cell)


def test_a_percentage_in_a_dataset_with_no_recorded_units(column):
    table = column(["0.05%", "0.9%"])
    stored = table.schema.model_dump(exclude={"stored": {"__all__": {"unit", "largest"}}})
    schema = Schema.model_validate(stored)
    assert schema.completed(lambda _: 0.9, table.notes.split("\n")).cell("x", "12%") == 12
    assert schema.completed(lambda _: 0.9).cell("x", "12%") == 0.12
    assert schema.completed(lambda _: 90).cell("x", "12%") == 12


def test_a_quantity_is_a_header_above_bare_numbers_and_data_above_its_like(upload):
    assert upload("2m,10 kg\n1,2.5\n3,4.5\n", target="10 kg").kinds == {"2m": "number"}
    assert upload("1h,24h,7d\n1,2.5,3.5\n3,4.5,1.5\n", target="-1").schema.names[0] == "1h"
    assert upload("2 kg,light\n3 kg,light\n80 kg,heavy\n", target="-1")["column_1"] == [2, 3, 80]


def test_laps_that_a_sheet_shows_as_minutes_and_seconds_are_asked_for_so(upload):
    table = upload(pl.DataFrame({"x": [time(0, 3, 30), time(0, 5, 10)], "y": ["a", "b"]}))
    assert table.schema.cell("x", "03:30") == table["x"][0] == 210


def test_an_ignored_column_keeps_its_units_and_takes_any_other(column):
    table = column(["2 kg", "3 kg"], ignore=["x"])
    assert (table["x"], table.append("x,n,y\n3 lb,1,a\n")) == (["2 kg", "3 kg"], [("3 lb", 1, "a")])
