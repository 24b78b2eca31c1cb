import pytest

from tests.calls import refusal


def table(*labels):
    return "x,other,y\n" + "".join(f"{n},{n % 2},{label}\n" for n, label in enumerate(labels * 3))


@pytest.mark.parametrize(
    ("labels", "spellings", "shown"),
    [
        (("yes", "no"), ["yes", "YES"], "yes"),
        ((0, 1), [0, "0", 0.0], 0),
        (("True", "False"), [False, "false", "0"], False),
        (("01", "02"), ["02"], "02"),
    ],
)
def test_the_positive_class_is_shown_as_predictions_spell_it(api, labels, spellings, shown):
    for given in spellings:
        uploaded = api.upload(table(*labels), target="y", positive=given)
        assert "positive" not in api.configure(positive=None)["settings"]
        patched = api.configure(positive=given)
        for found in uploaded, patched:
            assert repr(found["settings"]["positive"]) == repr(shown)


@pytest.mark.parametrize(
    ("labels", "given", "message"),
    [
        (("yes", "no"), "maybe", "'y' has 'yes', 'no'"),
        ((0, 1), "2", "'y' has 0, 1"),
        ((0, 1), "yes", "'y' has 0, 1"),
        (("a", "b", "c"), "a", "'y' has 'a', 'b', 'c'"),
        ((0.5, 1.5), "0.5", "'y' is a regression"),
    ],
)
def test_the_positive_class_must_be_one_of_two_classes(api, labels, given, message):
    query = {"target": "y", "positive": given}
    assert message in refusal(api.put("/datasets/data", params=query, content=table(*labels)), 422)


def test_the_positive_class_follows_an_export_but_not_to_another_target(api):
    api.upload(table(0, 1), target="y", positive=1)
    export = api.get("/datasets/data/rows?format=parquet&limit=1").content
    assert api.upload(export, "again")["settings"]["positive"] == 1
    assert "positive" not in api.upload(export, "again", target="other")["settings"]
    changed = api.configure(target="other")
    assert "positive" not in changed["settings"]
    assert "positive=1 was dropped" in changed["notes"][-1]
