from typing import get_args

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.predict import oracle
from vizinho.predict import Voters, Voting, decide
from vizinho.vocabulary import Aggregator, Weighting


@st.composite
def batches(draw):
    """Neighbours full of ties, zeros and extreme scales, in read-only, strided arrays."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    k = draw(st.sampled_from([1, 2, 3, 4, 6, 9, 40]))
    shape = (3, k + draw(st.integers(0, 2)))
    scales = st.sampled_from([1.0, 1e-300, 1e100])

    def values(*more):
        lattice = rng.integers(0, 4, shape + more).astype(float)
        return lattice if draw(st.booleans()) else rng.random(shape + more)

    def extreme(array):
        # Powers of two keep a lattice's ties exact.
        return np.asfortranarray(array * 2.0 ** np.round(np.log2(draw(scales))))

    neighbours = Voters(
        extreme(np.sort(values())),
        np.zeros(shape, np.int64),
        extreme(values() - 1) if draw(st.booleans()) else rng.integers(-2, 3, shape),
        extreme(values()) if draw(st.booleans()) else None,
        extreme(values(draw(st.integers(1, 5))) - 0.5),
    )
    for part in neighbours:
        if part is not None:
            part.flags.writeable = False
    return neighbours, k


def rows_of(neighbours):
    for query in range(len(neighbours.distances)):
        yield Voters._make(None if p is None else p[query : query + 1] for p in neighbours)


def as_lists(row):
    return Voters._make(None if part is None else part[0].tolist() for part in row)


@pytest.mark.parametrize("weighting", oracle.WEIGHTINGS)
@settings(max_examples=60)
@given(batches())
def test_votes_match_the_oracle(weighting, batch):
    neighbours, k = batch
    outcome = decide(neighbours, Voting("classification", k, weighting, "mean"))
    for query, row in enumerate(map(as_lists, rows_of(neighbours))):
        weights = oracle.weights(row.distances, k, weighting, row.weights)
        assert outcome.weights[query].tolist() == pytest.approx(weights, abs=1e-11)
        assert outcome.predictions[query] == oracle.vote(row.targets, weights)
        shares = oracle.shares(row.targets, weights)
        at_nearest = [shares.pop(target, 0) for target in row.targets[:k]]
        assert outcome.shares[query].tolist() == pytest.approx(at_nearest, abs=1e-11)


@pytest.mark.parametrize("aggregator", get_args(Aggregator))
@pytest.mark.parametrize("weighting", oracle.WEIGHTINGS)
@settings(max_examples=25)
@given(batches())
def test_numbers_match_the_oracle(weighting, aggregator, batch):
    neighbours, k = batch
    k = min(k, 6) if aggregator == "linear" else k  # The oracle's fractions grow long.
    outcome = decide(neighbours, Voting("regression", k, weighting, aggregator))
    for query, row in enumerate(map(as_lists, rows_of(neighbours))):
        expected = oracle.predict(
            row.distances, row.targets, k, weighting, aggregator, row.weights, row.offsets
        )
        tolerance = 1e-10 * max(map(abs, row.targets))
        assert outcome.predictions[query] == pytest.approx(expected, rel=0, abs=tolerance)


@settings(max_examples=200)
@given(
    batches(), st.sampled_from(get_args(Weighting)), st.sampled_from([None, *get_args(Aggregator)])
)
def test_a_batch_answers_to_the_bit_as_its_queries_do_alone(batch, weighting, aggregator):
    neighbours, k = batch
    task = "regression" if aggregator else "classification"
    voting = Voting(task, k, weighting, aggregator or "mean")
    alone = [decide(row, voting) for row in rows_of(neighbours)]
    for whole, *parts in zip(decide(neighbours, voting), *alone, strict=True):
        if whole is not None:
            assert whole.tobytes() == np.concatenate(parts).tobytes()


@settings(max_examples=200)
@given(
    batches(),
    st.lists(st.integers(0, 42), min_size=3, max_size=3),
    st.sampled_from(get_args(Weighting)),
    st.sampled_from([None, *get_args(Aggregator)]),
)
def test_padding_changes_nothing(batch, counts, weighting, aggregator):
    neighbours, k = batch
    is_padding = np.arange(neighbours.distances.shape[1]) >= np.array(counts)[:, None]
    padded = neighbours._replace(distances=np.where(is_padding, np.inf, neighbours.distances))
    task = "regression" if aggregator else "classification"
    voting = Voting(task, k, weighting, aggregator or "mean")
    outcome = decide(padded, voting)
    assert not outcome.weights[is_padding[:, :k]].any()
    for query, (row, count) in enumerate(zip(rows_of(neighbours), counts, strict=True)):
        if count:
            alone = decide(Voters._make(None if p is None else p[:, :count] for p in row), voting)
            assert outcome.weights[query, :count].tolist() == alone.weights[0].tolist()
            tolerance = 1e-10 * np.abs(row.targets).max()
            assert outcome.predictions[query] == pytest.approx(alone.predictions[0], 0, tolerance)
