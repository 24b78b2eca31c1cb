"""Coverage, audit and scores where one class is rare, through a real server."""

import numpy as np
import polars as pl
import pytest

from tests.calls import ok


def payments(rows, frauds, shift=1.5, seed=0):
    rng = np.random.default_rng(seed)
    is_fraud = rng.permutation(rows) < frauds
    points = rng.normal(size=(rows, 2)) + shift * is_fraud[:, None]
    return pl.DataFrame(points, ["a", "b"]).with_columns(y=np.where(is_fraud, "fraud", "fine"))


def covered(api, table, **options):
    """Return each class's coverage at 0.9, and the answer."""
    answer = api.predict(table.drop("y").to_dicts(), coverage=0.9, **options)
    hits = [label in labels for label, labels in zip(table["y"], answer["sets"], strict=True)]
    return dict(table.select("y", hit=np.array(hits)).group_by("y").mean().rows()), answer


@pytest.mark.parametrize("options", [{}, {"weights": "kriging", "k": 12}, {"radius": 1, "k": 9}])
def test_each_class_is_covered(api, options):
    api.upload(payments(2000, 80).write_csv(), target="y")
    fresh = payments(3000, 1500, seed=1).filter(pl.max_horizontal(pl.col("a", "b").abs()) < 3.2)
    shares, answer = covered(api, fresh, **options)
    assert shares == pytest.approx({"fine": 0.9, "fraud": 0.9}, abs=0.06)
    assert all(answer["sets"])
    assert "notes" not in answer
    plain = api.predict(fresh.drop("y").to_dicts(), **options)
    assert answer["probabilities"] == plain["probabilities"]


def test_a_rare_class_in_a_large_table_is_calibrated_on_all_of_its_rows(api):
    api.upload(payments(100_000, 150, shift=3).write_csv(), target="y")
    shares, answer = covered(api, payments(1000, 500, shift=3, seed=1))
    assert shares["fraud"] == pytest.approx(0.9, abs=0.05)
    assert "notes" not in answer


@pytest.mark.parametrize(("rows", "is_named"), [(6, True), (12, False)])
def test_a_lone_small_class_is_mostly_covered(api, rows, is_named):
    shares = []
    for seed in range(8):
        api.upload(payments(300, rows, seed=seed).write_csv(), target="y")
        share, answer = covered(api, payments(200, 100, seed=9))
        shares.append(share["fraud"])
        assert ("notes" in answer) == is_named
    assert np.mean(shares) == pytest.approx(rows / (rows + 1), abs=0.1)


def test_a_note_names_the_classes_with_too_few_rows(api):
    few = pl.DataFrame({"a": [9.0, 9.1, 9.2], "b": 0.0, "y": "refund"})
    api.upload(payments(300, 40).vstack(few).write_csv(), target="y")
    [note] = api.predict([[0, 0]], coverage=0.9)["notes"]
    assert "short for 'refund':" in note
    assert "short for 'fraud', 'refund':" in api.predict([[0, 0]], coverage=0.99)["notes"][0]
    scored = api.post("/datasets/data/predict?coverage=0.9", content="a,b\n0,0\n")
    assert note in scored.headers["Vizinho-Notes"]


def test_a_class_with_the_whole_vote_is_its_set(api):
    api.upload(payments(600, 300, shift=20).write_csv(), target="y")
    fresh = payments(200, 100, shift=20, seed=1)
    assert covered(api, fresh)[1]["sets"] == [[label] for label in fresh["y"]]


def test_a_set_is_never_empty_whatever_is_predicted(api):
    api.upload(payments(600, 300).write_csv(), target="y", k=40)
    fresh = payments(200, 100, seed=1).drop("y").rows()
    sets = api.predict(fresh, coverage=0.2)["sets"]
    assert all(sets)
    assert api.predict(fresh, coverage=0.2, threshold=0)["sets"] == sets


def test_audit_does_not_doubt_a_class_for_being_rare(api):
    api.upload(payments(2000, 80).write_csv(), target="y")
    suspects = ok(api.post("/datasets/data/audit", json={"limit": 50}))["rows"]
    assert sum(row["target"] == "fraud" for row in suspects) <= 20


def test_audit_finds_rows_wrongly_put_in_a_rare_class_that_stands_apart(api):
    table = payments(2000, 80, shift=5)
    flipped = np.random.default_rng(1).permutation(2000) < 100
    wrong = np.where((table["y"] == "fraud").to_numpy() ^ flipped, "fraud", "fine")
    api.upload(table.with_columns(y=wrong).write_csv(), target="y")
    suspects = ok(api.post("/datasets/data/audit"))["rows"]
    assert flipped[[row["id"] for row in suspects]].sum() >= 95


def test_under_class_weight_accuracy_is_plain_and_the_best_is_balanced(api):
    api.upload(payments(1000, 50).write_csv(), target="y", class_weight="balanced")
    found = ok(api.post("/datasets/data/evaluate", json={"k_max": 15}))
    assert found["best"]["accuracy"] == np.trace(found["confusion"]["matrix"]) / 1000
    assert found["baseline"]["accuracy"] == 0.95
    assert found["ranked_by"] == "balanced_accuracy"
    assert found["best"] == max(found["results"], key=lambda score: score["balanced_accuracy"])


def test_each_class_of_bank_marketing_is_covered(api, shared_data):
    table = pl.read_csv(shared_data / "benchmark" / "bank_marketing.csv").drop("duration")
    table = table.rename({"deposit": "y"}).sample(fraction=1, shuffle=True, seed=0)
    api.upload(table[11_000:].write_csv(), target="y")
    assert covered(api, table[:11_000])[0] == pytest.approx({"no": 0.9, "yes": 0.9}, abs=0.03)


def test_sets_stay_small_among_77_classes_of_ten_rows(api, shared_data):
    train, test = (
        pl.read_csv(shared_data / "benchmark" / f"banking77_{part}.csv").rename({"category": "y"})
        for part in ("train", "test")
    )
    train = train.sample(fraction=1, shuffle=True, seed=0).group_by("y", maintain_order=True)
    api.upload(train.head(10).write_csv(), target="y")
    shares, answer = covered(api, test)
    sizes = [len(labels) for labels in answer["sets"]]
    assert np.mean([*shares.values()]) >= 0.88
    assert np.mean(sizes) < 7
    assert max(sizes) < 20
    assert "and 57 more" in answer["notes"][0]
