import numpy as np
import polars as pl
import pytest

from tests.learn.tables import table
from vizinho.errors import InvalidInputError
from vizinho.learn import audit
from vizinho.models.learning import AuditRequest


def test_only_the_wrong_label_is_listed_with_the_right_one(stored):
    labels = ["low"] * 20 + ["high"] * 20
    labels[7] = "high"
    dataset = stored({"x": [*range(20), *range(100, 120)], "y": labels}, "classification")
    [suspect] = audit([dataset.view], AuditRequest()).rows
    assert (suspect.id, suspect.target, suspect.suggested) == (7, "high", "low")
    assert suspect.disagreement == pytest.approx(1)


def test_wrong_numbers_come_first_with_a_value_near_the_true_one(stored):
    frame = table("regression", 1000, noise_columns=0)
    true, wrong = frame["y"].to_numpy(), np.arange(1000) % 50 == 0
    dataset = stored(frame.with_columns(y=true + 15 * wrong), "regression")
    suspects = audit([dataset.view], AuditRequest(limit=20)).rows
    assert sorted(suspect.id for suspect in suspects) == np.flatnonzero(wrong).tolist()
    assert np.median([abs(suspect.suggested - true[suspect.id]) for suspect in suspects]) < 1


def test_k_must_leave_a_row_to_judge(stored):
    dataset = stored(table("regression", 5), "regression")
    with pytest.raises(InvalidInputError, match="takes 6 rows, and there are 5"):
        audit([dataset.view], AuditRequest(k=5))


def test_flipped_letters_are_found(stored, shared_data):
    frame = pl.read_csv(shared_data / "letterdata.csv").rename({"letter": "y"})
    letters, codes = np.unique(frame["y"].to_numpy(), return_inverse=True)
    rng = np.random.default_rng(0)
    flipped = rng.permutation(len(codes))[:1000]
    codes[flipped] += rng.integers(1, 26, 1000)
    dataset = stored(frame.with_columns(y=pl.Series(list(letters[codes % 26]))), "classification")
    suspects = audit([dataset.view], AuditRequest(limit=1000)).rows
    assert np.isin([suspect.id for suspect in suspects], flipped).sum() >= 950
