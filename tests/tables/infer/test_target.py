import pytest

from vizinho.errors import InvalidInputError

CLASSES, AMOUNTS = "classification", "regression"


@pytest.fixture
def targets(upload):
    def targets(cells, **options):
        rows = (f'{row},"{cell}"\n' for row, cell in enumerate(cells))
        return upload("x,y\n" + "".join(rows), **options)

    return targets


@pytest.mark.parametrize(
    ("cells", "task"),
    [
        ([0, 1], CLASSES),
        ([3, 4, 4, 8], CLASSES),
        ([*range(20)] * 2, CLASSES),
        ([1, 2, 3], AMOUNTS),
        ([10, 10, 500], AMOUNTS),
        ([*range(21)] * 4, AMOUNTS),
        ([*range(0, 60, 2)] * 5, AMOUNTS),
    ],
)
def test_whole_numbers_are_guessed_with_a_note(targets, cells, task):
    table = targets(cells)
    assert table.task == task
    assert f"taken to be {task}" in table.notes


@pytest.mark.parametrize("cells", [[100, 200, 900] * 5, [*range(21)] * 5])
def test_whole_numbers_that_could_be_either_ask_for_task(targets, cells):
    with pytest.raises(InvalidInputError, match="task=classification or task=regression"):
        targets(cells)
    assert targets(cells, task=AMOUNTS).task == AMOUNTS
    assert targets(cells, task=CLASSES)["y"] == cells


@pytest.mark.parametrize(
    ("cells", "labels"),
    [
        (["7", "8.0", "7"], [7, 8, 7]),
        (["007", "8"], ["007", "8"]),
        (["NA", "None", "null", "EU"], ["NA", "None", "null", "EU"]),
        (["TRUE", "false", "NA"], [True, False]),
        ([2**63 - 1, 2**63 - 2, 2**63 - 1], [2**63 - 1, 2**63 - 2, 2**63 - 1]),
        ([2**70, 1], [str(2**70), "1"]),
    ],
)
def test_labels_come_back_as_they_went_in(targets, cells, labels):
    table = targets(cells)
    assert table.task == CLASSES
    assert [(label, type(label)) for label in table["y"]] == [(one, type(one)) for one in labels]


def test_json_strings_stay_text_unless_a_marker_made_them_so(upload):
    assert upload([{"x": 1, "y": "7"}, {"x": 2, "y": "8"}])["y"] == ["7", "8"]
    assert upload([{"x": 1, "y": y} for y in (1.5, "NA", 2.5)])["y"] == [1.5, 2.5]


def test_rows_with_no_target_are_left_out(upload):
    table = upload("x,y\n1,1.5\noops,\n3,NA\n4,2.5\n")
    assert table["x"] == [1, 4]
    assert "2 rows have no y and were left out (lines 3, 4)" in table.notes
    with pytest.raises(InvalidInputError, match="No row has"):
        upload("x,y\n1,\n2,\n")


def test_a_stray_word_does_not_turn_amounts_into_classes(targets):
    with pytest.raises(InvalidInputError, match="Line 4, column 'y': '12O'"):
        targets([1.5, 2.5, "12O"])
    assert targets([1, 2, "3+"], task=CLASSES)["y"] == ["1", "2", "3+"]
    with pytest.raises(InvalidInputError, match="'a' is not a number"):
        targets(["a", "b"], task=AMOUNTS)


def test_ids_are_integers_only_if_that_loses_nothing(column):
    assert column(["7", "9007199254740993"], id="x")["x"] == [7, 9007199254740993]
    assert column(["7", "007", "NA"], id="x")["x"] == ["7", "007", "NA"]
    with pytest.raises(InvalidInputError, match="Line 3, column 'x': the id is missing"):
        column(["7", ""], id="x")


@pytest.mark.parametrize("cell", ["-1", "", "heavy"])
def test_row_weights_are_numbers_from_zero_up(column, cell):
    assert column(["0", "2,5"], row_weight="x").kinds == {"n": "number"}
    with pytest.raises(InvalidInputError, match="Line 3, column 'x'"):
        column(["1", cell], row_weight="x")


def test_a_target_with_a_unit_is_an_amount_unless_it_has_a_few_levels(targets):
    weights = targets([f"{50 + 1.5 * row} kg" for row in range(40)])
    assert (weights.task, weights["y"][:2]) == (AMOUNTS, [50, 51.5])
    assert targets(["36 months", "60 months"] * 5)["y"][:2] == ["36 months", "60 months"]


def test_a_target_of_lists_is_refused_in_every_format(upload, targets):
    for cells in (["['a', 'b']", "['a']"], ["[1, 2]", "[3]"], ["a", "b", "['a', 'b']"]):
        with pytest.raises(InvalidInputError, match="one label or number"):
            targets(cells)
    with pytest.raises(InvalidInputError, match="one label or number"):
        upload([{"x": 1, "y": ["a", "b"]}, {"x": 2, "y": ["a"]}])
    with pytest.raises(InvalidInputError, match="not a single label"):
        targets(["a", "b"]).append([{"x": 1, "y": ["a", "b"]}])
    assert targets(["[0,10]", "(10,20]", "[deleted]"]).task == CLASSES
