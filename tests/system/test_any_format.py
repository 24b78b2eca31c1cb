"""One table, however it is saved, is stored alike and scored row for row."""

import csv
import datetime as dt
import io
import json
import random
from functools import partial

import openpyxl
import polars as pl
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from tests.calls import ok
from tests.formats.files import saved

WORDS = [
    "Total",
    "São Paulo",
    "Average",
    'a "b" c',
    "x, y; z",
    "Recife",
    "# 2 pencil",
    "Note: none",
]
# How to draw a value for each kind of column. Fractions are quarters, which every format keeps.
KINDS = {
    "count": lambda draw: draw.randint(1, 9),
    "amount": lambda draw: draw.randint(-4000, 4000) + draw.choice([0.25, 0.5, 0.75]),
    "town": lambda draw: draw.choice(WORDS),
    "day": lambda draw: dt.date(1990, 1, 1) + dt.timedelta(draw.randint(0, 12_000)),
    "share": lambda draw: draw.randint(1, 399) / 4,
    "mass": lambda draw: draw.randint(4, 399) / 4,
    "clock": lambda draw: dt.time(draw.randint(0, 23), draw.choice([0, 15, 30])),
}
UNITS = {"share": "%", "mass": " kg"}


def as_text(name, value, decimal="."):
    if value is None:
        return None
    text = str(value).replace(".", decimal) if isinstance(value, float) else str(value)
    return text + UNITS.get(name, "")


def as_delimited(rows, delimiter=",", decimal=".", encoding="utf-8", **dialect):
    writer = csv.writer(text := io.StringIO(), delimiter=delimiter, **dialect)
    writer.writerow(rows[0])
    writer.writerows([as_text(*cell, decimal) for cell in row.items()] for row in rows)
    return text.getvalue().encode(encoding)


def as_workbook(rows):
    sheet = (workbook := openpyxl.Workbook()).active
    sheet.append(list(rows[0]))
    for line, row in enumerate(rows, 2):
        for column, (name, value) in enumerate(row.items(), 1):
            cell = sheet.cell(line, column, as_text(name, value) if name == "mass" else value)
            if name == "share" and value is not None:
                cell.value, cell.number_format = value / 100, "0.00%"
    return saved(workbook.save)


def with_units(rows):
    return [{k: as_text(k, v) if k in UNITS else v for k, v in row.items()} for row in rows]


def as_parquet(rows):
    return saved(pl.DataFrame(with_units(rows), infer_schema_length=None).write_parquet)


def as_json(rows):
    return json.dumps(with_units(rows), default=str).encode()


FORMATS = {
    "commas": partial(as_delimited, lineterminator="\n"),
    "semicolons": partial(as_delimited, delimiter=";", decimal=",", encoding="utf-8-sig"),
    "tabs": partial(as_delimited, delimiter="\t", encoding="utf-16"),
    "quoted": partial(as_delimited, decimal=",", quoting=csv.QUOTE_ALL),
    "xlsx": as_workbook,
    "parquet": as_parquet,
    "json": as_json,
}


@st.composite
def tables(draw):
    """Rows to store, with a few gaps, and rows to score, some of which look like no data."""
    names = draw(st.lists(st.sampled_from(list(KINDS)), min_size=2, max_size=5, unique=True))
    source = random.Random(draw(st.integers(0, 2**32)))

    def row(gaps):
        return {name: None if source.random() < gaps else KINDS[name](source) for name in names}

    # Past 64 rows and 4 KiB, cells are read in bulk.
    count = draw(st.sampled_from([6, 15, 300]))
    stored = [row(gaps=0.05 * (at > 3)) | {"y": at + 0.5} for at in range(count)]
    asked = [row(gaps=0.2) for _ in range(draw(st.integers(0, 8)))]
    if draw(st.booleans()):
        asked.insert(source.randint(0, len(asked)), row(gaps=1))
    last = row(gaps=0)
    if draw(st.booleans()):
        sums = {
            name: sum(one[name] or 0 for one in asked) for name in {"count", "amount"} & {*names}
        }
        last |= sums | ({"town": "Total"} if "town" in names else {})
    return stored, [*asked, last]


@settings(max_examples=25, phases=[Phase.generate])
@given(tables())
def test_every_format_is_stored_alike_and_scored_row_for_row(api, table):
    stored, asked = table
    first = None
    for name, save in FORMATS.items():
        kinds = [column["kind"] for column in api.upload(save(stored), target="y", k=2)["columns"]]
        rows = ok(api.get("/datasets/data/rows", params={"limit": 1000}))["rows"]
        alone = [api.predict(json.loads(as_json([one])))["predictions"][0] for one in asked]
        first = first or (kinds, rows, alone)
        assert (kinds, rows, alone) == first, name
        scored = api.post("/datasets/data/predict?answer=json", content=save(asked))
        assert ok(scored)["predictions"] == alone, name
    for column in {"count", "amount", "town", "share", "mass", "y"} & stored[0].keys():
        assert [row[column] for row in rows] == [row[column] for row in stored]
    expected = {"town": "category", "day": "date"}
    assert kinds == [expected.get(name, "number") for name in stored[0] if name != "y"]
