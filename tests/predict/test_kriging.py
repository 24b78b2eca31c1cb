import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.predict import oracle
from tests.predict.test_properties import as_lists, batches, rows_of
from vizinho.predict import Voters, Voting, decide, with_spacings

NUGGETS = st.sampled_from([1e-3, 0.1, 30.0])


def kriging(task, k, length_scale=None, nugget=0.1):
    return Voting(task, k, "kriging", "mean", length_scale, nugget)


def around(offsets, targets, **fields):
    offsets = np.array([offsets], float)
    distances = np.linalg.norm(offsets, axis=2)
    places = np.arange(len(targets))[None]
    return Voters(distances, places, np.array([targets]), offsets=offsets, **fields)


@settings(max_examples=150)
@given(batches(), st.sampled_from([None, 0.3, 5.0]), NUGGETS)
def test_weights_numbers_and_shares_match_the_oracle(batch, relative_length, nugget):
    voters, k = batch
    length = relative_length and relative_length * (voters.distances.max() or 1)
    numbers = decide(voters, kriging("regression", k, length, nugget))
    classes = decide(voters, kriging("classification", k, length, nugget))
    assert classes.weights.tolist() == numbers.weights.tolist()
    for query, row in enumerate(map(as_lists, rows_of(voters))):
        says, targets = row.weights and row.weights[:k], row.targets[:k]
        weights = oracle.kriging(row.distances[:k], row.offsets[:k], length, nugget, says)
        assert numbers.weights[query] == pytest.approx(weights, abs=1e-9)
        tolerance = 1e-9 * max(map(abs, targets))
        assert numbers.predictions[query] == pytest.approx(weights @ targets, 0, tolerance)
        cut = {label: max(share, 0) for label, share in oracle.shares(targets, weights).items()}
        total = sum(cut.values())
        assert cut[classes.predictions[query]] == pytest.approx(max(cut.values()))
        at_nearest = [cut.pop(target, 0) / total for target in targets]
        assert classes.shares[query] == pytest.approx(at_nearest, abs=1e-9)


@given(batches(), st.integers(0, 3), NUGGETS)
def test_kept_spacings_serve_any_smaller_k_to_the_bit(batch, fewer, nugget):
    voters, k = batch
    voting = kriging("regression", max(1, k - fewer), None, nugget)
    kept = with_spacings(voters, k)._replace(offsets=None)
    assert decide(kept, voting).weights.tobytes() == decide(voters, voting).weights.tobytes()


@pytest.mark.parametrize(("k", "dense"), [(9, 1), (40, 35), (200, 70)])
def test_sparse_entries_weigh_as_the_columns_that_they_stand_for(k, dense):
    rng = np.random.default_rng(k)
    keys = np.argsort(rng.random((8, k, 6)))[:, :, :2]
    values = rng.random(keys.shape) * (keys > 0)
    laid_out = np.zeros((8, k, 6))
    np.put_along_axis(laid_out, keys, values, axis=2)
    numbers, distances = rng.normal(size=(8, k, dense)), np.sort(rng.random((8, k)))
    offsets = np.concatenate([numbers, values], axis=2)
    voters = Voters(distances, keys[..., 0], distances, offsets=offsets, keys=keys)
    found = decide(voters, kriging("regression", k)).weights
    whole = np.concatenate([numbers, laid_out], axis=2)
    assert found[-1] == pytest.approx(oracle.kriging(distances[-1], whole[-1], None, 0.1))


def test_a_cluster_shares_one_row_s_say():
    voters = around([[1]] * 4 + [[-1]], [0, 0, 0, 0, 1])
    assert decide(voters, kriging("regression", 5, nugget=1e-6)).predictions == pytest.approx(
        [0.5], abs=1e-5
    )


def test_a_row_of_twice_the_weight_counts_as_two():
    twice = around([[1], [-2], [-2], [3]], [1, 5, 5, 2])
    heavy = around([[1], [-2], [3]], [1, 5, 2], weights=np.array([[1.0, 2, 1]]))
    # Row weights are relative to their mean, 4/3.
    assert decide(heavy, kriging("regression", 3, 2.0, 0.3)).predictions == pytest.approx(
        decide(twice, kriging("regression", 4, 2.0, 0.4)).predictions
    )


def test_class_weights_scale_the_shares_and_the_listed_weights_still_explain_them():
    plain = around([[1], [-1.5], [2], [-3]], [0, 1, 2, 1])
    balanced = plain._replace(class_weights=np.array([[1.0, 9, 50, 9]]))
    before, after = (decide(v, kriging("classification", 4, 3.0, 0.001)) for v in (plain, balanced))
    assert before.weights[0, 2] < 0
    assert (before.predictions[0], after.predictions[0]) == (0, 1)
    scaled = before.shares[0] * [1, 9, 0, 0]
    assert after.shares[0] == pytest.approx(scaled / scaled.sum())
    assert after.weights.sum() == pytest.approx(1)
    cut = np.maximum(np.bincount([0, 1, 2, 1], after.weights[0]), 0)
    assert after.shares[0, :3] == pytest.approx(cut / cut.sum())


@pytest.mark.parametrize("length_scale", [None, 5e-324, 1e100])
@pytest.mark.parametrize("offset", [0, 1e-200, 1e150])
def test_duplicates_count_alike_at_any_scale(length_scale, offset):
    voters = around([[0]] * 256, [0.1] * 256)
    voters = voters._replace(distances=voters.distances + offset, offsets=voters.offsets + offset)
    outcome = decide(voters, kriging("regression", 256, length_scale, 1e-6))
    assert outcome.weights == pytest.approx(1 / 256, rel=1e-4)
    assert outcome.predictions == 0.1
