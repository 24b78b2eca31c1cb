"""An export uploads again to the same dataset."""

import csv
import io

import pytest

from tests.calls import ok

ROWS = "/datasets/data/rows"
TABLE = """code;area;zip;built;at;note;grade
007;1.080,5;01310;25/01/2020;[0.1, 2];"two
lines; ""quoted\"\"";007
008;55,25;04538;13/02/2021;[3, 4e-30];;NA
x9;;01310;;[5, 6];plain;7
10;0,1;;01/03/2022;[7, 8];ação;007
"""
OPTIONS = {"target": "grade", "id": "code", "categorical": "zip", "ignore": "note"}
SETTINGS = {"metric": "manhattan", "scaling": "minmax", "k": 3, "weights": "distance"}
INSTANCE = {"area": 60, "zip": "01310", "built": "2021-06-30", "at": [1, 1]}


def everything(api):
    description = ok(api.get("/datasets/data"))
    answer = api.predict([INSTANCE], neighbors=True)
    return [part | {"version": 0, "notes": []} for part in (description, answer, ok(api.get(ROWS)))]


@pytest.mark.parametrize(("format", "options"), [("parquet", {}), ("csv", OPTIONS | SETTINGS)])
def test_an_export_uploads_and_appends_to_the_same_dataset(api, format, options):
    api.upload(TABLE, **OPTIONS, **SETTINGS)
    before = everything(api)
    export = api.get(ROWS, params={"format": format})
    assert f"data.{format}" in export.headers["content-disposition"]
    assert api.append(export.content)["replaced"] == 4
    assert everything(api) == before
    api.upload(export.content, **options)
    assert everything(api) == before


@pytest.mark.parametrize(("format", "options"), [("parquet", {}), ("csv", {"target": "target"})])
def test_raw_vectors_come_back_to_the_last_bit(api, format, options):
    features = [[0.1 + 0.2, 1e-300], [1 / 3, -1e99], [2.0, 3.0]]
    api.upload({"features": features, "targets": [2**62 + 1, 0, 0]}, task="classification")
    before = api.predict([[0, 0]], k=3, neighbors=True)["neighbors"]
    export = api.get(ROWS, params={"format": format}).content
    api.upload(export, task="classification", **options)
    assert api.predict([[0, 0]], k=3, neighbors=True)["neighbors"] == before
    assert [row["features"] for row in ok(api.get(ROWS))["rows"]] == features


def test_part_of_a_dataset_uploads_with_a_k_that_fits(api):
    api.upload(TABLE, **OPTIONS, **SETTINGS)
    export = api.get(ROWS, params={"format": "parquet", "id": ["x9", "007"]})
    assert api.upload(export.content, "part")["settings"]["k"] == 2


def test_text_stays_text_in_a_spreadsheet(api):
    labels = ["=1+1", "@SUM(A1)", "+cmd", "-2+3"]
    api.upload([{"=x": -at, "label": label} for at, label in enumerate(labels)], target="label")
    export = api.get(ROWS, params={"format": "csv"}).text
    header, *rows = csv.reader(io.StringIO(export))
    assert header[0] == "'=x"
    assert [(float(x), label) for x, label in rows] == [
        (-at, f"'{label}") for at, label in enumerate(labels)
    ]


def test_whole_numbers_and_days_are_written_as_people_write_them(api):
    header = "zip,day,at,y\n"
    rows = "90210,2024-03-01,2024-03-01T00:00:00,a\n", "1.5,2024-03-02,2024-03-02T10:30:00,b\n"
    api.upload(header + rows[0], target="y")
    api.append(header + rows[1])
    assert api.get(ROWS, params={"format": "csv"}).text == header + "".join(rows)


def test_times_are_exported_as_times_and_upload_again(api):
    api.upload("t,s,y\n6:00,5 s,a\n30:00:10.25,6 s,b\n,7 s,a\n-0:30,8 s,b\n", target="y")
    before, text = ok(api.get(ROWS))["rows"], api.get(ROWS, params={"format": "csv"}).text
    assert text.splitlines()[1:4] == ["06:00:00,5,a", "30:00:10.25,6,b", ",7,a"]
    assert api.get(ROWS, params={"format": "csv", "id": 2}).text == "t,s,y\n,7,a\n"
    assert api.get(ROWS, params={"format": "csv", "offset": 9}).text == "t,s,y\n"
    api.upload(text, target="y")
    api.append("t,s,y\n21:30,1,a\n")
    assert ok(api.get(ROWS))["rows"] == [*before, {"t": 77400, "s": 1, "y": "a"}]


def test_guarded_text_uploads_again_unchanged(api):
    texts = ["+A$1", "a;=1+1;", "'=x", "@b"]
    api.upload([{"=t": text, "y": text} for text in texts], target="y")
    api.upload(api.get(ROWS, params={"format": "csv"}).content, target="y")
    assert ok(api.get(ROWS))["rows"] == [{"=t": text, "y": text} for text in texts]
