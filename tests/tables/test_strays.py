import pytest

from vizinho.errors import InvalidInputError

YEARS = [2010 + row % 5 for row in range(40)]
PRICES = [100.5 + 3 * row for row in range(40)]
DATES = [f"20{10 + row % 9}-03-13" for row in range(30)]


@pytest.mark.parametrize(
    ("cells", "strays"),
    [
        (YEARS, ["tbd", "ask", "old"]),
        (range(50, 78), ["unknown"] * 2),
        (PRICES, ["on request"] * 30),
        (PRICES * 10, ["<0.5"] * 60),
        (PRICES[:7], ["pending"] * 3),
        ([f"{price} kg" for price in PRICES], ["heavy", "未知", "heavy", "n.d."]),
        (DATES, ["never", "soon", "never"]),
        (["06:00", "07:30"] * 15, ["late"] * 3),
    ],
)
def test_a_few_words_never_change_a_columns_kind(column, cells, strays):
    with pytest.raises(InvalidInputError, match="strays=missing") as refusal:
        column([*cells, *strays])
    assert all(repr(stray) in refusal.value.detail for stray in strays)
    table = column([*cells, *strays], strays="missing")
    assert table["x"] == column(cells)["x"] + [None] * len(strays)
    assert f"{len(strays)} cells did not fit and were read as missing" in table.notes


@pytest.mark.parametrize(
    "cells",
    [
        [*range(1, 23), "X", "Y"] * 5,
        [0, 1, 2, 0, 1, 0, 0, 0, 0, "3+"] * 5,
        [1, 2, 3, 4] * 10 + ["3+", "5+", "4a"],
        [*range(2, 11), "J", "Q", "K", "A"] * 4,
    ],
)
def test_codes_among_a_few_numbers_are_a_category(column, cells):
    assert column(cells).kinds["x"] == "category"


def test_one_refusal_lists_every_column_and_is_bounded(upload):
    rows = [f"{row},2024-03-13,{row}.5\n" for row in range(3000)]
    rows += [f"word{chr(97 + row % 26)},never,pending\n" for row in range(100)]
    with pytest.raises(InvalidInputError) as refusal:
        upload("a,d,y\n" + "".join(rows))
    for listing in ("100 in 'a': 'worda' (line 3002)", "100 in 'd': 'never'", "100 in 'y'"):
        assert listing in refusal.value.detail
    assert len(refusal.value.detail) < 700


def test_a_stray_target_leaves_its_row_out(upload):
    targets = [*PRICES, "pending", "pending", "sold"]
    for body in (
        [{"x": 1, "y": y} for y in targets],
        "x,y\n" + "".join(f"1,{y}\n" for y in targets),
    ):
        table = upload(body, strays="missing")
        assert (table.task, table["y"]) == ("regression", PRICES)
        assert "3 rows have no y" in table.notes


def test_strays_in_later_files(upload):
    table, body = upload("x,d,y\n1,2024-03-13,a\n"), "x,d,y\nask,soon,a\n"
    for use in (table.append, table.score):
        with pytest.raises(InvalidInputError, match=r"'ask'.*'soon'.*strays=missing"):
            use(body)
    assert table.append(body, strays="missing") == [(None, None, "a")]
    with pytest.raises(InvalidInputError, match="day or the month first"):
        table.append("x,d,y\n1,01/02/2024,a\n", strays="missing")


@pytest.mark.parametrize("options", [{}, {"decimal": "."}])
@pytest.mark.parametrize("count", [5, 1000])
@pytest.mark.parametrize("place", [0, 3, 1000])
@pytest.mark.parametrize(
    ("cell", "value", "odd"),
    [("1.101", 1.101, "1,5"), ("1.101", 1.101, "1.234,5"), ("1,101", 1101, "1,5")],
)
def test_one_odd_cell_never_changes_the_others(column, cell, value, odd, place, count, options):
    cells = [cell] * count
    cells.insert(place, odd)
    with pytest.raises(
        InvalidInputError, match=f"Line {cells.index(odd) + 2}, column 'x': '{odd}'"
    ):
        column(cells, **options)
    assert set(column(cells, strays="missing", **options)["x"]) == {value, None}


def test_nor_does_one_in_another_column(upload):
    with pytest.raises(InvalidInputError, match="decimal="):
        upload("a,b,y\n" + "1.101,2,p\n" * 50 + '1.101,"1,5",p\n')
    with pytest.raises(InvalidInputError, match=r"'1\.5' needs a decimal point"):
        upload("a;b;y\n1.5;2,5;p\n" + "25.461;2,5;p\n" * 50)
