from datetime import UTC, date, datetime
from decimal import Decimal

import polars as pl
import pytest

from vizinho.errors import InvalidInputError


def test_categories_lose_only_invisible_differences(column):
    table = column([" São  Paulo", "Sa\u0303o\u00a0Paulo", "são paulo", "None", "NA"] * 2)
    assert table["x"][:5] == ["São Paulo", "São Paulo", "são paulo", "None", None]


def test_true_and_false_in_any_case(column):
    table = column(["TRUE", "false", "True", ""])
    assert table["x"] == ["true", "false", "true", None]
    assert table.append([{"x": False, "n": 1, "y": "a"}]) == [("false", 1, "a")]


def test_lists_of_numbers_are_vectors(column):
    table = column(["[1, 2.5]", "[3. 4.]", "{5,6}", "[null, 8]", ""])
    assert table.kinds["x"] == "vector"
    assert table["x"] == [[1, 2.5], [3, 4], [5, 6], [None, 8], None]
    with pytest.raises(InvalidInputError, match=r"Line 3.*3 numbers, not 2"):
        column(["[1, 2]", "[1, 2, 3]"])


@pytest.mark.parametrize("copies", [1, 100])
def test_a_typed_file_keeps_its_values(upload, copies):
    noon = datetime(2024, 1, 1, 12)
    frame = pl.DataFrame(
        {
            "f": pl.Series([0.5, float("nan")], dtype=pl.Float32),
            "m": [Decimal("1.234"), None],
            "d": [date(2024, 1, 1), None],
            "t": pl.Series([noon.replace(tzinfo=UTC), None]).dt.convert_time_zone("Asia/Tokyo"),
            "c": pl.Series(["u", None], dtype=pl.Categorical),
            "v": [[1, 2], None],
            "s": [{"a": 1}, None],
            "y": [True, False],
        }
    )
    table = upload(pl.concat([frame] * copies))
    assert table.rows[:2].rows() == [
        (0.5, 1.234, datetime(2024, 1, 1), noon, "u", [1, 2], '{"a":1}', True),
        (*[None] * 7, False),
    ]
    assert table.kinds["s"] == "ignored"


@pytest.mark.parametrize("name", ["id", "ID", "user_id", "PassengerId", "id_cliente", "Unnamed: 0"])
def test_numbers_under_an_identifier_are_ignored(upload, name):
    body = f"{name},x,y\n9007199254740993,1,a\n2,2,b\n"
    table = upload(body)
    assert table.kinds[name] == "ignored"
    assert table[name] == [9007199254740993, 2]
    assert upload(body, features=[name]).kinds == {name: "number", "x": "ignored"}


@pytest.mark.parametrize("name", ["paid", "citric acid", "idade", "width", "GRID"])
def test_other_numbers_are_never_ignored(upload, name):
    assert upload(f"{name},y\n1,a\n2,b\n").kinds[name] == "number"


def test_an_unnamed_row_counter_is_ignored(upload):
    assert list(upload(",x,y\n0,5,a\n1,6,b\n").kinds.values()) == ["ignored", "number"]


def test_text_that_mostly_differs(column, upload):
    names = [f"name{chr(97 + row)}" for row in range(20)]
    assert column(names).kinds["x"] == "ignored"
    assert column(names[:19]).kinds["x"] == "category"
    assert column(names, text=["X"]).kinds["x"] == "text"
    assert column(names, categorical=["x"]).kinds["x"] == "category"
    assert column(names, ignore=["n"]).kinds["x"] == "text"
    assert upload("x,k,y\nwin a prize now,1,a\nsee you at lunch,1,b\n").kinds["x"] == "text"


@pytest.mark.parametrize(
    ("cells", "stored"),
    [
        (["1", "2", "12O"], ["1", "2", "12O"]),
        (["01/02/2024"], ["01/02/2024"]),
        (["007", "8"], ["007", "8"]),
        (["1e300", "8"], ["1e300", "8"]),
        (["1,5", "8"], [1.5, 8]),
    ],
)
def test_an_ignored_column_is_kept_and_never_refused(column, cells, stored):
    assert column(cells, ignore=["x"])["x"] == stored


def test_a_table_needs_a_usable_feature(upload):
    with pytest.raises(InvalidInputError, match=r"no usable feature.*identifier.*no values"):
        upload("id,x,y\n1,NA,a\n2,,b\n")


def test_options_are_checked(upload):
    body = "width,height,y\n1,2,a\n"
    with pytest.raises(InvalidInputError, match="'width', 'height', 'y'"):
        upload(body, target=None)
    with pytest.raises(InvalidInputError, match="Did you mean 'width'"):
        upload(body, ignore=["widht"])
    with pytest.raises(InvalidInputError, match="both target and features"):
        upload(body, features=["y"])


def test_cell_reads_a_filter_as_its_column_would(upload):
    schema = upload("k,x,d,y\n1,1.5,2024-01-01,a\n", id="k").schema
    cells = [("k", "12"), ("x", "$1,200"), ("d", "2024-03-01"), ("y", 7)]
    assert [schema.cell(*cell) for cell in cells] == [12, 1200, datetime(2024, 3, 1), "7"]
    with pytest.raises(InvalidInputError, match="not a number"):
        schema.cell("x", True)


@pytest.mark.parametrize(
    ("cells", "stored"),
    [
        (["02134", "94105", "00501"], ["02134", "94105", "00501"]),
        (["007", "0930", "12"], [7, 930, 12]),
        (["0001250", "0012500", "0125000"], [1250, 12500, 125000]),
    ],
)
def test_postcodes_keep_their_zeros_and_padded_amounts_do_not(column, cells, stored):
    assert column(cells)["x"] == stored


@pytest.mark.parametrize(
    ("others", "stored"),
    [
        (["EU", "AS"], "NA"),
        (["EMEA", "APAC"], "NA"),
        (["EU", "AS", "Other"], "NA"),
        (["M", "F"], None),
        (["male", "female"], None),
        (["MALE", "FEMALE"], None),
        (["YES", "NO"], None),
    ],
)
def test_na_is_a_value_among_codes_like_it(column, others, stored):
    table = column([*others, "NA", ""])
    assert table["x"] == [*others, stored, None]
    assert table.schema.cell("x", "NA") == stored
    assert column([*others, "NA"], missing=["NA"])["x"][-1] is None


@pytest.mark.parametrize("sentinel", [-999, 9999, -99.9])
def test_a_number_that_may_stand_for_no_value_gets_a_note(column, sentinel):
    assert f"missing={sentinel}" in column([*range(5, 40), sentinel, sentinel]).notes
    assert "missing=" not in column([*range(5, 40), sentinel * 0.7, sentinel]).notes
