import datetime as dt
import io

import openpyxl
import pytest

from tests.formats.files import check_damage_is_refused, workbook
from vizinho.errors import InvalidInputError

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


def test_a_damaged_workbook_is_refused_and_never_crashes(read):
    check_damage_is_refused(read, workbook(Homes=SHEET))


def test_a_later_file_is_read_from_the_sheet_that_has_the_columns(read):
    body = workbook(About=[["by", "me"]], Homes=SHEET)
    assert read(body, ["n", "x", "day"]).source.dialect.sheet == "Homes"


def test_notes_beside_the_table_are_left_out_unless_they_are_a_known_column(read):
    rows = [["x", "y", None, "About:"], [1, 2, None, "x is a length"], *[[3, 4]] * 20]
    table = read(workbook(Data=rows))
    assert (table.columns, len(table.rows)) == (["x", "y"], 21)
    assert "x is a length" in table.notes
    assert read(workbook(Data=rows), ["x", "y", "About:"]).columns == ["x", "y", "About:"]
    assert read(workbook(Data=rows[:4])).columns == ["x", "y", "About:"]
