import numpy as np
import pytest

from tests.learn.quick_tuning import tune_beside

LETTERS = np.array(list("abcdefghijklmnopqrstuvwxyz"))
WORDS = ["".join(word) for word in np.random.default_rng(0).choice(LETTERS, (200, 5))]


def table(rows, by_text, seed=1):
    """The class follows from one word of the text, or else from the numbers."""
    rng = np.random.default_rng(seed)
    numbers, topics = rng.normal(size=(rows, 3)), rng.integers(20, size=rows)
    texts = [" ".join([WORDS[topic], *rng.choice(WORDS[20:], 2)]) for topic in topics]
    classes = topics if by_text else np.floor(numbers[:, 0] * 2).astype(int)
    return [
        {"a": a, "b": b, "c": c, "note": text, "y": f"class {y}"}
        for (a, b, c), text, y in zip(numbers.tolist(), texts, classes, strict=True)
    ]


def accuracy(api, rows, features=("a", "b", "c", "note")):
    predictions = api.predict([{name: row[name] for name in features} for row in rows])
    return np.mean(np.array(predictions["predictions"]) == [row["y"] for row in rows])


def kind_of_note(described):
    return next(column["kind"] for column in described["columns"] if column["name"] == "note")


def weight_notes(answer):
    return [note for note in answer["notes"] if "given a weight" in note]


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize(("by_text", "useful"), [(True, ["note"]), (False, ["a", "b", "c"])])
def test_useless_columns_cost_little(api, metric, by_text, useful):
    rows, unseen = table(600, by_text), table(300, by_text, seed=2)
    api.upload(rows, target="y", metric=metric, features=useful, text=["note"] * by_text)
    alone = accuracy(api, unseen, useful)
    api.upload(rows, target="y", metric=metric, text="note")
    assert accuracy(api, unseen) > alone - 0.05


def test_sentences_are_used_unasked_only_if_they_predict_the_target(api):
    assert kind_of_note(api.upload(table(600, False), target="y")) == "ignored"
    assert kind_of_note(api.upload(table(600, True), target="y", ignore="note")) == "ignored"
    described = api.upload(table(600, True), target="y")
    assert not any("is ignored" in note for note in described["notes"])
    unasked = accuracy(api, table(300, True, seed=2))
    assert kind_of_note(api.configure(ignore=["a"])) == "text"
    api.upload(table(600, True), target="y", text="note")
    assert unasked == accuracy(api, table(300, True, seed=2))


def test_near_copies_in_a_group_do_not_make_a_text_look_useful(api):
    rng = np.random.default_rng(0)
    rows = [
        row
        | {"person": f"p{n}", "y": f"class {n % 2}", "a": rng.normal(), "b": rng.normal()}
        | {"note": f"{row['note']} {copy}"}
        | ({"person": f"P{n}"} if copy % 2 else {})
        for n, row in enumerate(table(60, True))
        for copy in range(8)
    ]
    options = {"target": "y", "ignore": ["c", "person"]}
    assert kind_of_note(api.upload(rows, group="", **options)) == "text"
    assert kind_of_note(api.upload(rows, group="person", **options)) == "ignored"


def test_a_refit_chooses_again_unless_the_dataset_is_tuned(api, server):
    rows = table(600, True)
    assert not weight_notes(api.upload(rows[:40], target="y", text="note"))
    assert weight_notes(api.append(rows[40:]))
    assert not weight_notes(api.append(rows[:1]))
    tune_beside(server)
    assert not weight_notes(api.append(table(3000, False)))
