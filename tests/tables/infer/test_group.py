import pytest

from vizinho.errors import InvalidInputError
from vizinho.formats import PARQUET


def visits(name, count, spell=str, rows=120):
    return [{name: spell(n % count), "x": n / 7, "y": n / 3} for n in range(rows)]


@pytest.mark.parametrize(
    ("name", "count", "spell"),
    [
        ("customer_id", 12, int),
        ("CustomerID", 12, "C{:03}".format),
        ("subject#", 40, int),
        ("Subject", 6, "S{}".format),
        ("patient", 8, lambda n: "ABCDEFGH"[n] + "na"),
        ("patient_nbr", 30, int),
        ("id", 119, int),
        ("device_id", 30, "d{}".format),
    ],
)
def test_an_identifier_that_repeats_is_the_group_and_no_feature(upload, name, count, spell):
    table = upload(visits(name, count, spell))
    assert (table.schema.group, table.kinds[name]) == (name, "ignored")
    assert len(set(table[name])) == count
    assert upload(visits(name, count, spell), group="").schema.group is None


@pytest.mark.parametrize(
    ("name", "count", "spell"),
    [
        ("id", 120, int),
        ("store_id", 3, int),
        ("store_id", 12, "S{}".format),
        ("category_id", 40, "c{}".format),
        ("zipcode", 40, lambda n: 98000 + n),
        ("customers", 40, int),
        ("customer_age", 40, int),
        ("patient", 2, lambda n: ["in", "out"][n]),
        ("patient", 40, lambda n: n + 0.5),
        ("subject", 6, lambda n: ["art", "maths", "law", "music", "latin", "greek"][n]),
    ],
)
def test_an_ordinary_column_is_read_as_with_no_group(upload, name, count, spell):
    rows = visits(name, count, spell)
    assert upload(rows).schema == upload(rows, group="").schema


def test_individuals_come_before_other_identifiers(upload):
    rows = [row | {"shop_id": n % 25} for n, row in enumerate(visits("user_id", 40))]
    assert upload(rows).schema.group == "user_id"


def test_no_guess_takes_a_chosen_feature_the_only_one_or_a_whole_class(upload):
    rows = visits("patient", 10, "P{}".format)
    assert upload(rows, ignore=["patient"]).schema.group == "patient"
    assert upload(rows, categorical=["patient"]).schema.group is None
    assert upload(rows, ignore=["x"]).schema.group is None
    assert upload([row | {"y": row["patient"] * 2} for row in rows]).schema.group is None


def test_an_export_keeps_its_group_and_time_unless_told_otherwise(upload):
    export = upload(visits("site", 3, "s{}".format), group="site", time="x").export(PARQUET)
    again = upload(export, None).schema
    assert (again.group, again.time) == ("site", "x")
    without = upload(export, None, group="", time="")
    assert (without.schema.group, without.schema.time) == (None, None)
    assert without.kinds["site"] == "category"
    unguessed = upload(visits("user_id", 40), group="").export(PARQUET)
    assert upload(unguessed, None).schema.group is None


def test_codes_that_differ_in_their_zeros_are_different_groups(upload):
    assert upload("g,x,y\n7,1,a\n007,2,b\n", group="g")["g"] == ["7", "007"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": "site"}, "dates or numbers"),
        ({"time": "x", "categorical": ["x"]}, "dates or numbers"),
        ({"time": "y"}, "both target and time"),
        ({"group": "y"}, "both target and group"),
        ({"group": "site", "features": ["site", "x"]}, "both group and features"),
        ({"group": "at"}, "one value in each row"),
        ({"group": "sight"}, "Did you mean 'site'"),
    ],
)
def test_a_group_or_time_that_cannot_serve_is_refused(upload, options, message):
    rows = [row | {"at": [1, 2]} for row in visits("site", 3, "s{}".format)]
    with pytest.raises(InvalidInputError, match=message):
        upload(rows, **options)
