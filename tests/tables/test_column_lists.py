import polars as pl
import pytest

from vizinho.errors import InvalidInputError

HEADER = ["WAP1", "WAP2", "WAP10", "len [mm]", "sum", "a*", "ab", "WAPy"]
TABLE = "\n".join(",".join(map(str, row)) for row in [HEADER, [1.5] * 8, [2.5] * 8])
ALL = HEADER[:-1]


@pytest.mark.parametrize(
    ("options", "features"),
    [
        ({"features": ["WAP*"]}, ["WAP1", "WAP2", "WAP10"]),
        ({"features": ["wap?"]}, ["WAP1", "WAP2"]),
        ({"features": ["*[mm]"]}, ["len [mm]"]),
        ({"features": ["a*"]}, ["a*"]),
        ({"features": ["WAP1*,sum"]}, ["WAP1", "WAP10", "sum"]),
        ({"features": ["*"]}, ALL),
        ({"ignore": ["WAP*"]}, ALL[3:]),
        ({"features": ["WAP*"], "ignore": ["WAP1*"]}, ["WAP2"]),
        ({"features": ["WAP*"], "ignore": ["WAP1"]}, ["WAP2", "WAP10"]),
        ({"features": ["WAP1"], "ignore": ["WAP*"]}, ["WAP1"]),
        ({"features": ["WAP*"], "group": "WAP1", "id": "WAP2"}, ["WAP10"]),
    ],
)
def test_a_pattern_yields_to_names_roles_and_ignore(upload, options, features):
    assert [one.name for one in upload(TABLE, "WAPy", **options).schema.features] == features


def test_a_pattern_of_categories_leaves_the_targets_task_alone(upload):
    table = upload(TABLE, "WAPy", categorical=["WAP*"])
    assert [name for name, kind in table.kinds.items() if kind == "category"] == ALL[:3]
    assert table.schema.targets == {"WAPy": "regression"}


def test_targets_keep_the_order_in_which_they_were_named(upload):
    targets = upload(TABLE, ["-1", "sum,WAP1*", "SUM"]).schema.targets
    assert list(targets) == ["WAPy", "sum", "WAP1", "WAP10"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"features": ["AP*"]}, "matches none"),
        ({"ignore": ["*y"]}, "matches none"),
        ({"features": ["WAP*"], "ignore": ["W*"]}, "named in both"),
    ],
)
def test_a_pattern_that_picks_nothing_is_refused(upload, options, message):
    with pytest.raises(InvalidInputError, match=message):
        upload(TABLE, "WAPy", **options)


@pytest.mark.parametrize("name", ["^a$", "*", "^.*$"])
@pytest.mark.parametrize("role", ["text", "categorical", "ignore", "features"])
@pytest.mark.parametrize("typed", [False, True])
def test_a_name_is_never_a_pattern(upload, name, role, typed):
    frame = pl.DataFrame({name: ["2024-01-13", None, "2024-02-01"] * 40, "x": 1.5, "y": "a"})
    table = upload(frame if typed else frame.write_csv(), **{role: [name]})
    assert table.rows.get_column(name).null_count() == 40
    assert len(table.vectors()) == 120
