"""Small files that unpack to large ones."""

import gzip
import json
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import polars as pl
import pyarrow.parquet
import pytest
import xlsxwriter

from tests.formats.files import npy, ods, saved, xls, zipped
from vizinho.errors import TooLargeError

BUDGET = 16 << 20
REPEATED = (
    '<table:table-row table:number-rows-repeated="{}">'
    '<table:table-cell table:number-columns-repeated="{}"><text:p>{}</text:p></table:table-cell>'
    "</table:table-row>"
)


def far_corner():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1048576"] = 1
    return saved(book.save)


def one_string_many_times(file):
    with xlsxwriter.Workbook(file) as book:
        book.add_worksheet().write_column(0, 0, ["x" * 30_000] * 2000)


def padded_sheet(file):
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", " " * 2 * BUDGET)


def merged_text():
    book = openpyxl.Workbook()
    book.active["A1"], book.active["B2000"] = "x" * 30_000, 1
    book.active.merge_cells("A1:A2000")
    return saved(book.save)


def repeated(value, rows):
    return pl.select(x=pl.repeat(value, rows))


def text_as_differences(file):
    table = repeated("x" * 10_000, 5000).to_arrow(compat_level=pl.CompatLevel.oldest())
    pyarrow.parquet.write_table(
        table, file, use_dictionary=False, column_encoding="DELTA_BYTE_ARRAY"
    )


def long_list():
    return pl.Series("x", np.zeros((1, 4_000_000), np.int8)).to_frame()


BOMBS = {
    "gzip": lambda: gzip.compress(b"1,2\n" * BUDGET, 1),
    "wide text": lambda: b"1," * 20_000 + b"1\n",
    "wide aligned text": lambda: b"1 " * 20_000 + b"1\n",
    "long line": lambda: b"x\n" + b"a" * BUDGET,
    "sparse records": lambda: json.dumps([{str(key): 1} for key in range(4000)]),
    "parquet rows": lambda: saved(repeated(0, 5_000_000).write_parquet),
    "parquet list": lambda: saved(long_list().write_parquet),
    "parquet page": lambda: saved(repeated("x" * 2 * BUDGET, 1).write_parquet, statistics=False),
    "parquet dictionary": lambda: saved(repeated("x" * 10_000, 10_000).write_parquet),
    "parquet differences": lambda: saved(text_as_differences),
    "arrow nulls": lambda: saved(repeated(None, 1_000_000_000).write_ipc_stream),
    "arrow buffer": lambda: saved(repeated("x" * 2 * BUDGET, 1).write_ipc, compression="zstd"),
    "arrow shared text": lambda: saved(repeated("x" * 10_000, 10_000).write_ipc_stream),
    "arrow dictionary": lambda: saved(
        repeated("x" * 10_000, 10_000).cast(pl.Categorical).write_ipc
    ),
    "narrow matrix": lambda: npy(np.zeros((2000, 2000), bool)),
    "sheet corner": far_corner,
    "sheet shared text": lambda: saved(one_string_many_times),
    "zip": lambda: zipped({"a.csv": b"1,2\n" * BUDGET}),
    "merged text": merged_text,
    "xls corner": lambda: xls({(0, 0): 1, (65_535, 255): 1}),
    "xls last column": lambda: xls({(row, 255): 1 for row in range(20_000)}),
    "xls shared text": lambda: xls({(row, 0): "x" * 30_000 for row in range(2000)}),
    "ods repeats": lambda: ods(REPEATED.format(10**6, 10**4, "x")),
    "ods repeated text": lambda: ods(REPEATED.format(2000, 1, "x" * 30_000)),
    "ods elements": lambda: ods("<a/>" * 500_000),
    "libsvm index": lambda: "1 1:0.5 999999999:1\n",
    "libsvm zeros": lambda: "1 1:0.5 4000:1\n" * 1000,
    "arff zeros": lambda: (
        "@relation r\n" + "@attribute a real\n" * 1000 + "@data\n" + "{}\n" * 9000
    ),
    "sheet padding": lambda: saved(padded_sheet),
}


@pytest.mark.parametrize("kind", BOMBS)
def test_a_file_past_the_budget_is_refused_without_being_loaded(read, kind):
    body = BOMBS[kind]()
    tracemalloc.start()
    try:
        with pytest.raises(TooLargeError, match=r"`memory_budget` setting of 16.0 MiB"):
            read(body, budget=BUDGET)
        # This sees Python and NumPy. What Polars takes, system/faults/test_limits.py measures.
        assert tracemalloc.get_traced_memory()[1] < BUDGET
    finally:
        tracemalloc.stop()


def test_formatting_far_from_the_data_costs_nothing(read):
    book = openpyxl.Workbook()
    book.active.append(["x"])
    book.active.append([1])
    book.active["XFD1048576"].number_format = "0.0"
    assert read(saved(book.save), budget=BUDGET).rows == [(1,)]
