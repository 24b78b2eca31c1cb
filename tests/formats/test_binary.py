import contextlib
import datetime as dt
import io
import random

import numpy as np
import openpyxl
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.formats.files import saved
from vizinho.errors import InvalidInputError, VizinhoError

FRAME = pl.DataFrame(
    {
        "x": [1.5, None],
        "^n$": [1, 2],
        "label": ["7", "a"],
        "day": [dt.date(2024, 1, 2), None],
        "v": [[1.0, 2.0], [3.0, 4.0]],
    }
)
WRITERS = ["write_parquet", "write_ipc", "write_ipc_stream"]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return saved(book.save)


@pytest.mark.parametrize("compression", ["uncompressed", "zstd", "lz4"])
@pytest.mark.parametrize("writer", WRITERS)
def test_columnar_files_keep_their_types_both_ways(read, writer, compression):
    frame = FRAME.cast({pl.String: pl.Categorical})
    table = read(saved(getattr(frame, writer), compression=compression))
    assert_frame_equal(table.frame, FRAME)
    table.batches *= 2
    again = read(table.written_back())
    assert again.source.dialect == table.source.dialect
    assert_frame_equal(again.frame, pl.concat([FRAME, FRAME]))


def test_a_long_parquet_file_streams_in_order(read):
    frame = pl.DataFrame({name: np.arange(600_000) for name in "abcd"})
    table = read(saved(frame.write_parquet, metadata={"made by": "a test"}))
    assert len(table.batches) > 1
    assert table.source.metadata == {"made by": "a test"}
    assert table.frame["a"].to_list() == [line - 1 for line in table.lines] == list(range(600_000))


@pytest.mark.parametrize("dtype", ["<f8", ">f8", "f4", "f2", "u1"])
def test_a_matrix_is_raw_vectors(read, dtype):
    matrix = np.asfortranarray(np.arange(6).reshape(2, 3).astype(dtype))
    table = read(saved(np.save, matrix))
    assert table.source.raw_vectors
    assert table.rows == [([0.0, 1.0, 2.0],), ([3.0, 4.0, 5.0],)]


@pytest.mark.parametrize(
    ("array", "message"),
    [(np.array([[{}]]), "Python objects"), (np.ones(3), "shaped"), (np.array([["a"]]), "numbers")],
)
def test_other_arrays_are_refused(read, array, message):
    with pytest.raises(InvalidInputError, match=message):
        read(saved(np.save, array))


SHEET = [
    ["Homes"],
    [],
    [None, "n", "x", "day", "code", "mixed", 2024],
    [None, 1, 1.5, dt.date(2024, 1, 2), "007", 3, True],
    [],
    [None, 2, 2, dt.datetime(2024, 1, 3, 4, 5), "8", "NA", False],
    [None, 3, None, None, "=", 4.5, True],
    [None, "Total", 3.5],
]


def test_a_workbook_gives_its_first_sheet_with_data(read):
    table = read(workbook(Blank=[], Homes=SHEET, Other=[["z"], [1]]))
    assert table.columns == ["n", "x", "day", "code", "mixed", "2024"]
    assert table.rows == [
        (1, 1.5, dt.datetime(2024, 1, 2), "007", "3", True),
        (2, 2.0, dt.datetime(2024, 1, 3, 4, 5), "8", "NA", False),
        (3, None, None, "=", "4.5", True),
    ]
    assert table.lines == [4, 6, 7]
    assert "'Other'" in table.notes


def test_a_workbook_is_written_back_with_its_cell_types(read):
    table = read(workbook(Homes=SHEET))
    sheet = openpyxl.load_workbook(io.BytesIO(table.written_back()))["Homes"]
    assert next(sheet.iter_rows(min_row=2, values_only=True))[3:] == ("007", 3, True)
    assert read(table.written_back()).rows == table.rows


def test_a_cover_sheet_is_passed_over(read):
    body = workbook(Cover=[["Exported today"]], About=[["by", "me"]], Homes=SHEET)
    assert read(body).source.dialect.sheet == "About"
    assert read(body, ["code"]).source.dialect.sheet == "Homes"


def test_a_sheet_can_be_named(read):
    body = workbook(Homes=SHEET, Other=[[], [None, "z"], [None, 1]])
    table = read(body, sheet="other")
    assert (table.rows, table.lines) == ([(1,)], [3])
    with pytest.raises(InvalidInputError, match="'Homes', 'Other'"):
        read(body, sheet="Third")


@pytest.mark.parametrize("kind", [*WRITERS, "npy", "xlsx"])
def test_a_damaged_file_is_refused_and_never_crashes(read, kind):
    others = {"npy": saved(np.save, np.ones((9, 9))), "xlsx": workbook(Homes=SHEET)}
    body = others.get(kind) or saved(getattr(FRAME, kind))
    with pytest.raises(InvalidInputError, match="cut short"):
        read(body[:-50])
    chance = random.Random(0)
    for _ in range(60):
        damaged = bytearray(body)
        damaged[chance.randrange(len(body))] = chance.randrange(256)
        with contextlib.suppress(VizinhoError):
            read(bytes(damaged))
