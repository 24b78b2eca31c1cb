import polars as pl
import pytest

from tests.formats.files import workbook, xlsx
from vizinho.errors import InvalidInputError


@pytest.mark.parametrize("copies", [1, 100])
@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ([" 1.5 ", "+2", "1e3", ".5", "7."], [1.5, 2, 1000, 0.5, 7]),
        (["1,5", ",6", "-1.234,5", "1,5E-2"], [1.5, 0.6, -1234.5, 0.015]),
        (["$1,200.50", "-$3", "$-4", "US$ 5", "6 USD"], [1200.5, -3, -4, 5, 6]),
        (["R$ 1.200,50", "3,00 BRL", "1 234,5", "1\u202f234"], [1200.5, 3, 1234.5, 1234]),
        (["12%", "7.5 %"], [12, 7.5]),
        (["１２．５", "\u200e3"], [12.5, 3]),
        (["−3", "(4.5)", "($1,000)", "6-", "1e−2"], [-3, -4.5, -1000, -6, 0.01]),
        (["1,200", "950"], [1200, 950]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["25.461", "28.972"], [25.461, 28.972]),
        (["1,234", "0,123"], [1.234, 0.123]),
        (["1", "", "NA", "n/a", "?", "-", "null", "NaN", "#DIV/0!", "None"], [1] + [None] * 9),
    ],
)
def test_numbers_as_people_write_them(column, cells, values, copies):
    assert column(cells * copies)["x"] == values * copies


def test_points_are_thousands_where_the_file_writes_decimal_commas(upload):
    table = upload("a;b;c;y\n1,5;25.461;1.500;p\n2,5;980;1.25;q\n")
    assert (table["b"], table["c"]) == ([25461, 980], [1.5, 1.25])
    assert "'25.461' was read as separating thousands" in table.notes


def test_a_comma_that_fits_both_ways_asks_for_decimal(column):
    with pytest.raises(InvalidInputError, match=r"Line 2, column 'x'.*decimal="):
        column(["1,234", "5,678"], delimiter=";")
    assert column(["1,234"], delimiter=";", decimal=",")["x"] == [1.234]
    assert column(["1,234"], delimiter=";", thousands=",")["x"] == [1234]
    assert column(["1,234"], thousands="")["x"] == [1.234]


def test_a_column_with_both_decimal_marks_is_refused(column):
    with pytest.raises(InvalidInputError, match=r"Line 3.*'2,5' needs a decimal comma"):
        column(["1.5", "2,5", "3.5"])


@pytest.mark.parametrize(("numbers", "strays"), [(3, 1), (95, 5)])
def test_a_stray_word_is_refused(column, numbers, strays):
    with pytest.raises(InvalidInputError, match=f"Line {numbers + 2}, column 'x': '12O'"):
        column([*range(numbers), *["12O"] * strays])


def test_frequent_words_make_a_category_until_declared_missing(column):
    cells = ["1", "2", "3", "unknown"] * 10
    table = column(cells)
    assert table.kinds["x"] == "category"
    assert "'unknown'" in table.notes
    assert column(cells, missing=["unknown"])["x"][:4] == [1, 2, 3, None]


def test_a_declared_marker_counts_by_value(column):
    table = column(["-200", "-200,0", "1,5"], missing=["-200"])
    assert table["x"] == [None, None, 1.5]
    assert "'x' is missing in 67%" in table.notes


@pytest.mark.parametrize("cell", ["1e101", "inf", "-Infinity", "1e999"])
def test_a_number_past_the_limit_is_refused(column, cell):
    with pytest.raises(InvalidInputError, match=r"Line 3, column 'x'.*1e\+100"):
        column(["1.5", cell, "2"])


def test_later_batches_may_change_what_earlier_ones_suggested(upload, monkeypatch):
    monkeypatch.setattr("vizinho.formats.csv.blocks.BATCH_CELLS", 100)
    monkeypatch.setattr("vizinho.formats.csv.blocks.LARGEST_BLOCK", 5000)
    early, late = "1.500;07;{};1\n", "1.234,5;B;{};2.5\n"
    rows = [(early if row < 2000 else late).format(row) for row in range(4000)]
    table = upload("a;b;c;y\n" + "".join(rows))
    assert table.rows.n_chunks() > 1
    assert table.rows[[0, -1]].rows() == [(1500, "07", 0, 1), (1234.5, "B", 3999, 2.5)]


@pytest.mark.parametrize("copies", [1, 100])
@pytest.mark.parametrize("options", [{}, {"decimal": ","}])
@pytest.mark.parametrize("as_sheet", [False, True])
def test_a_typed_number_among_text_keeps_its_value(upload, as_sheet, options, copies):
    cells, values = [2.125, "n/a", "1,5", 0.5, "7,25"] * copies, [2.125, None, 1.5, 0.5, 7.25]
    body = [{"x": cell, "y": "a"} for cell in cells]
    body = workbook(Sheet=[("x", "y"), *((cell, "a") for cell in cells)]) if as_sheet else body
    assert upload(body, **options)["x"] == values * copies
    for earlier in ("x;y\n1.000,5;a\n", "x;y\n1,5;a\n", "x,y\n1.5,a\n"):
        assert [x for x, _ in upload(earlier).append(body, **options)] == values * copies


@pytest.mark.parametrize("options", [{}, {"decimal": ","}])
def test_a_typed_percentage_neither_follows_nor_sets_the_mark_of_text(upload, options):
    rows = [
        ("p", "q", "x", "z", "y"),
        ((0.01234, "0%"), (0.055, "0%"), "1,5", "1.200", (0.02125, "0%")),
        ((0.02125, "0%"), (0.075, "0%"), "2,5", "3.400", (0.01234, "0%")),
    ]
    cells = {(row, at): cell for row, line in enumerate(rows) for at, cell in enumerate(line)}
    expected = [(1.234, 5.5, 1.5, 1200, 2.125), (2.125, 7.5, 2.5, 3400, 1.234)]
    assert upload(xlsx(cells), **options).rows.rows() == expected


@pytest.mark.parametrize("copies", [1, 100])
@pytest.mark.parametrize("typed", [False, True])
def test_long_whole_numbers_keep_every_digit(upload, typed, copies):
    tenants = [1234567890123456789, 1234567890123456790, None] * copies
    frame = pl.DataFrame({"tenant": tenants, "x": 1.5, "y": "a"})
    table = upload(frame if typed else frame.write_csv())
    assert (table.kinds["tenant"], table["tenant"]) == ("number", tenants)
    assert table.schema.cell("tenant", str(tenants[0])) == tenants[0]
    assert len(table.vectors()) == len(tenants)
    later = frame.with_columns(x=tenants[0])
    with pytest.raises(InvalidInputError, match="would lose its last digits"):
        table.append(later if typed else later.write_csv())


def test_whole_numbers_past_64_bits_are_codes(column):
    cells = ["89014103211118510720", "89014103211118510721"]
    assert column(cells)["x"] == cells


@pytest.mark.parametrize("copies", [1, 100])
def test_large_numbers_written_as_floats_stay_floats(column, copies):
    assert column(["6e23", "1.5E+30", "8"] * copies)["x"] == [6e23, 1.5e30, 8] * copies
    assert column(["1e18", "8"] * copies).schema.by_name["x"].holds == "number"
    with pytest.raises(InvalidInputError, match=r"Line 3.*inf'? is not a finite number"):
        column(["1", "inf", "2"] * copies)
