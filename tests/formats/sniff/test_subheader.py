import gzip

import polars as pl
import pytest

from tests.formats.files import as_workbook, saved
from vizinho.errors import InvalidInputError

ROWS = "170,65,a\n180,80,b\n160,55,a\n"
text_and_workbook = pytest.mark.parametrize("save", [str, as_workbook])


@text_and_workbook
@pytest.mark.parametrize("expected", [(), ["y"]])
@pytest.mark.parametrize(
    "units",
    ["cm,kg,label", "(cm),,", "-,[kg],-", "m/s,%,", "厘米,公斤,", "cm,kg,\nfloat,float,text"],
)
def test_units_under_the_header_are_left_out_with_a_note(read, save, expected, units):
    table = read(save(f"h,w,y\n{units}\n{ROWS}"), expected)
    assert (table.columns, table.rows) == (["h", "w", "y"], read(save("h,w,y\n" + ROWS)).rows)
    assert " 2 was left out" in table.notes


@text_and_workbook
@pytest.mark.parametrize(
    "first",
    ["unknown,70,c", "tbd,tbd,c", "tbd,ask,a", "NA,?,c", "2 m,70 kg,c", ",,c", "cm,70,c", "M,,c"],
)
def test_a_first_row_with_strays_or_gaps_is_data(read, save, first):
    assert len(read(save(f"h,w,y\n{first}\n{ROWS}"), ["y"]).rows) == 4


def test_words_above_categories_that_start_with_digits_are_data(read):
    assert len(read("class,age,y\ncrew,adult,c\n1st,0 to 9,a\n2nd,10 to 19,b\n", ["y"]).rows) == 3


@pytest.mark.parametrize("expected", [(), ["rain"]])
def test_of_three_header_rows_the_one_with_the_names_is_taken(read, expected):
    body = "Weather\n\n,Oslo,Oslo,Oslo\nday,rain,rain,rain\n,,quality,series\n"
    body += "2024-01-01,3.5,8,1\n" * 9
    assert len(read(body, ["day", "rain_2"], scored_numbers=["rain_2", "rain_3"]).rows) == 9
    table = read(body, expected)
    assert (table.columns, len(table.rows)) == (["day", "rain", "rain_2", "rain_3"], 9)


@pytest.mark.parametrize("save", [str, as_workbook, lambda text: gzip.compress(text.encode())])
def test_skip_counts_every_line_and_leaves_nothing_to_guess(read, save):
    table = read(save("1,2,3\n\nx,y,z\nh,w,y\n" + ROWS), skip=3)
    assert (table.columns, table.lines, table.notes) == (["h", "w", "y"], [5, 6, 7], "")
    with pytest.raises(InvalidInputError, match=r"empty after the 9 \w+ that `skip`"):
        read(save(ROWS), skip=9)


def test_skipped_lines_need_not_be_rows(read):
    assert read('an "open quote\n"\nx\n1', skip=2).rows == [("1",)]


@pytest.mark.parametrize("body", ['[{"x": 1}]', saved(pl.DataFrame({"x": [1]}).write_parquet)])
def test_skip_is_refused_where_there_are_no_lines_to_skip(read, body):
    with pytest.raises(InvalidInputError, match="`skip` is for delimited text and workbooks"):
        read(body, skip=1)
