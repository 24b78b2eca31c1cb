"""Formatted and merged cells, in each kind of workbook."""

import datetime as dt
import io
import re
import zipfile

import openpyxl
import pytest

from tests.formats.files import check_damage_is_refused, ods, xls, xlsx, zipped
from vizinho.errors import InvalidInputError

excel = pytest.mark.parametrize("save", [xlsx, xls])


def column(*cells):
    return {(row, 0): cell for row, cell in enumerate(["x", *cells])}


def grid(*rows):
    cells = {(r, c): cell for r, row in enumerate(rows) for c, cell in enumerate(row)}
    return {place: cell for place, cell in cells.items() if cell is not None}


@excel
@pytest.mark.parametrize(
    ("number", "code", "value"),
    [
        (0.05, "0%", "5%"),
        (0.07, "0.00%", "7%"),
        (0.1 + 0.2, "0.0%;[Red]-0.0%", "30%"),
        (-0.12345, "0%", "-12.345%"),
        (10, "0%", "1000%"),
        (5, '0"%"', 5),
        (5, r"0\%", 5),
        (5, '[Red]0 "days"', 5),
        (-18201, "yyyy-mm-dd", dt.date(1850, 3, 1)),
        (-18200.75, "d/m/yyyy h:mm", dt.datetime(1850, 3, 1, 6)),
        (1, "yyyy-mm-dd", dt.date(1900, 1, 1)),
        (45352, "[$-409]mmm-yy", dt.date(2024, 3, 1)),
        (0.25, "h:mm AM/PM", dt.time(6)),
        (1.25, "[h]:mm:ss", dt.timedelta(hours=30)),
        (1, "h:mm", dt.timedelta(hours=24)),
        (45352.25, "h:mm", dt.datetime(2024, 3, 1, 6)),
    ],
)
def test_a_number_means_what_its_format_shows(read, save, number, code, value):
    table = read(save(column((number, code))), ["x"])
    assert table.rows == [(value,)]
    assert read(table.written_back(), ["x"]).rows[0][0] in (value, str(value))


@excel
@pytest.mark.parametrize("code", ["yyyy-mm-dd", "h:mm", "[h]:mm"])
def test_a_date_cell_far_out_of_range_is_refused_by_its_place(read, save, code):
    with pytest.raises(InvalidInputError, match="row 3, column 1"):
        read(save(column((1, code), (-1e15, code))))


def test_cells_that_do_not_say_where_they_are_keep_their_formats(read):
    archive = zipfile.ZipFile(io.BytesIO(xlsx(grid(["a", "b"], [0.5, (0.5, "0%")]))))
    parts = {name: re.sub(rb' r="\w+"', b"", archive.read(name)) for name in archive.namelist()}
    assert read(zipped(parts)).rows == [(0.5, "50%")]


def test_percentages_and_times_come_back_as_such_among_text(read):
    cells = column((0.05, "0%"), (0.125, "0.0%"), (0.25, "h:mm"), "n/a")
    sheet = openpyxl.load_workbook(io.BytesIO(read(xlsx(cells), ["x"]).written_back())).active
    assert [cell.value for cell in sheet["A"]] == ["x", 0.05, 0.125, dt.time(6), "n/a"]
    assert all(cell.number_format.endswith("%") for cell in sheet["A"][1:3])


@excel
def test_a_merged_cell_gives_its_value_to_each_but_a_title_stays_a_title(read, save):
    rows = ["Sales"], ["kind", "a", "b"], ["x", 1, 2], [None, 3, None], ["y", 5, 6], ["Source: us"]
    table = read(save(grid(*rows), [(0, 0, 0, 2), (2, 3, 0, 0), (3, 3, 1, 2), (5, 5, 0, 2)]))
    assert table.columns == ["kind", "a", "b"]
    assert table.rows == [("x", 1, 2), ("x", 3, 3), ("y", 5, 6)]


def test_an_ods_sheet_has_types_repeats_and_merges(read):
    def row(*cells, repeats=1):
        start = f'<table:table-row table:number-rows-repeated="{repeats}">'
        return start + "".join(cells) + "</table:table-row>"

    def text(content, more=""):
        return f"<table:table-cell {more}><text:p>{content}</text:p></table:table-cell>"

    def typed(kind, value, key="value"):
        return text("shown", f'office:value-type="{kind}" office:{key}="{value}"')

    values = [
        typed("percentage", "0.07"),
        typed("date", "1850-03-01", "date-value"),
        typed("time", "PT06H30M00S", "time-value"),
        typed("float", "2"),
    ]
    body = ods(
        row(*map(text, "abcde"))
        + row(text('x<text:s text:c="2"/>y', 'table:number-rows-spanned="3"'), *values)
        + row("<table:covered-table-cell/>", *values, repeats=2)
        + row('<table:table-cell table:number-columns-repeated="16384"/>', repeats=10**6)
    )
    table = read(body, budget=1 << 20)
    assert table.rows == [("x  y", "7%", dt.date(1850, 3, 1), dt.time(6, 30), 2)] * 3
    assert read(table.written_back()).rows[0] == ("x  y", "7%", "1850-03-01", dt.time(6, 30), 2)
    check_damage_is_refused(read, body)


def test_a_damaged_xls_is_refused_and_never_crashes(read):
    check_damage_is_refused(read, xls(grid(["a", "b"], [1, "x"])))
