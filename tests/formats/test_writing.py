import csv
import datetime as dt
import gzip
import io
import json
import re
from dataclasses import replace

import numpy as np
import openpyxl
import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from vizinho.formats import CSV, PARQUET, Dialect, write_npy, write_table


def written(frame, dialect, metadata=None):
    return b"".join(write_table([frame[:1], frame[1:1], frame[1:]], dialect, metadata))


@pytest.mark.parametrize(
    "body",
    [
        b'x,y\n-1.50,"a,""b""\nc"\n-, pad \n',
        "\ufeffsep=;\r\nx;é\r\n-3,5;\r\n".encode(),
        "\ufeffx\té\r\n1\t2\r\n".encode("utf-16-le"),
        "x|é\r1|2\r".encode("cp1252"),
        b"1,2\n3,4\n",
        b",x,x\n0,1,2\n",
        b'x y\n1 ""\n2 "a b"\n',
        b'[{"x":1,"y":"=a"},{"x":2,"y":null}]\n',
        b'{"x":1.5,"y":[1.0]}\n{"x":2.0,"y":[2.0]}\n',
        b'{"features":[[1.0,2.0],[3.0,4.0]],"targets":["a","b"],"ids":[1,2]}\n',
    ],
)
def test_a_file_is_written_back_as_it_came(read, body):
    assert read(body).written_back() == body
    assert gzip.decompress(read(gzip.compress(body)).written_back()) == body


def test_the_media_type_tells_format_and_encoding(read):
    body = "x\té\n1\t2\n".encode("utf-16")
    assert read(body).source.dialect.media_type == "text/tab-separated-values; charset=utf-16le"
    assert read(gzip.compress(body)).source.dialect.media_type == "application/gzip"


def test_floats_take_the_decimal_mark():
    frame = pl.DataFrame({"t": ["1.5", "b"], "x": [-3.5, 2.25]})
    assert written(frame, replace(CSV, decimal=",")) == b't,x\n1.5,"-3,5"\nb,"2,25"\n'


FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "-cmd|' /C calc'!A0", "-1e3+A1"]
FORMULAS += ["+A$1", "-R$5", "\tx"]


@pytest.mark.parametrize("text", FORMULAS)
def test_text_never_becomes_a_formula(text):
    frame = pl.DataFrame({text: ["a", text]})
    assert written(frame, CSV).decode() == f"'{text}\na\n'{text}\n"
    sheet = openpyxl.load_workbook(io.BytesIO(written(frame, Dialect("xlsx")))).active
    assert [(cell.data_type, cell.value) for cell in sheet["A"][::2]] == [("s", text)] * 2


@pytest.mark.parametrize("text", ["-3,5", "-", "--", "+1e-3", "-1.234,5 €", "-R$ 5", "-5%", " -,6"])
def test_numbers_and_dashes_are_echoed_untouched(text):
    frame = pl.DataFrame({"x": ["a", text]})
    assert written(frame, Dialect("csv", ";")).decode() == f"x\na\n{text}\n"


@given(
    st.lists(st.text("a1=+-@'\" ,;|\t\n(", min_size=1, max_size=7), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
)
@example(["a;=1+1;", "\t=1", "'=1", "a\n@SUM(1)", 'a;"=1', "a|- a(1)"], ",")
@settings(max_examples=200)
def test_text_stays_text_at_any_delimiter_and_reads_back_unchanged(read, texts, delimiter):
    frame = pl.DataFrame({"n": range(len(texts)), "=t": texts})
    body = written(frame, Dialect("csv", delimiter))
    for opened_with in ",;\t|":
        for row in csv.reader(io.StringIO(body.decode()), delimiter=opened_with):
            assert not any(re.match(r" *(=|[-+@]+[a(])", cell) for cell in row)
    table = read(body, ["=t"], delimiter=delimiter)
    assert (table.columns, table.frame["=t"].to_list()) == (["n", "=t"], texts)


@pytest.mark.parametrize("text", ["ok ;-)", "list:\n- one", "a,-5", "[1.5,-2e-05]", "e@mail.com"])
def test_ordinary_text_gets_no_apostrophe(text):
    assert b"'" not in written(pl.DataFrame({"x": ["a", text]}), CSV)


def test_a_whole_number_has_no_fraction_in_any_batch():
    frame = pl.DataFrame({"x": [90210.0, 1.5, None, -2.0, 1e300], "y": [1.0, 2.0, 3.0, None, 0.0]})
    assert written(frame, CSV) == b"x,y\n90210,1\n1.5,2\n,3\n-2,\n1e+300,0\n"
    assert written(frame[:4], Dialect("csv", ";", decimal=",")) == b"x;y\n90210;1\n1,5;2\n;3\n-2;\n"


def test_a_time_has_a_fraction_only_if_it_needs_one():
    times = [dt.datetime(2024, 3, 1), dt.datetime(2024, 3, 1, 4, 5, 6, 7)]
    body = written(pl.DataFrame({"t": times}), CSV)
    assert body == b"t\n2024-03-01T00:00:00\n2024-03-01T04:05:06.000007\n"


@pytest.mark.parametrize("texts", [['"a, b"', "c"], ['"a, b; c\td|e"', '"f,\n""g"""']])
def test_one_quoted_column_comes_back_with_commas(read, texts):
    table = read("\n".join(["text", *texts, ""]), ["text"])
    assert (table.source.dialect.delimiter, len(table.rows)) == (",", 2)


def test_lists_are_written_as_json_in_a_cell():
    assert written(pl.DataFrame({"v": [[1.0, 2.0], None]}), CSV) == b'v\n"[1.0,2.0]"\n\n'


@pytest.mark.parametrize("values", [[1, 2], [0.5, 1.5], ["pear", "é"], [True, False]])
def test_npy_may_be_gzipped(values):
    body = gzip.decompress(b"".join(write_npy(np.array(values), Dialect("npy", gzip=True))))
    assert np.load(io.BytesIO(body)).tolist() == values


def test_parquet_keeps_metadata(read):
    table = read(written(pl.DataFrame({"x": [1, 2]}), PARQUET, {"key": "value"}))
    assert (table.rows, table.source.metadata) == ([(1,), (2,)], {"key": "value"})


def test_no_rows_still_make_a_valid_file():
    empty = pl.DataFrame(schema={"x": pl.Int64})
    assert written(empty, CSV) == b"x\n"
    assert json.loads(written(empty, Dialect("json"))) == []
    assert pl.read_parquet(written(empty, PARQUET)).schema == empty.schema


@pytest.mark.parametrize("dialect", [CSV, Dialect("jsonl"), Dialect("arrow_stream")])
def test_rows_go_out_before_the_last_batch_is_made(dialect):
    batches = iter([pl.DataFrame({"x": [1]})] * 3)
    next(write_table(batches, dialect))
    assert len(list(batches)) == 2
