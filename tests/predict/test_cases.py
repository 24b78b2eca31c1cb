import numpy as np
import pytest

from tests.predict import oracle
from vizinho.predict import Voters, Voting, decide


def one(distances, targets, weights="uniform", aggregator=None, k=None, says=None, offsets=None):
    neighbours = Voters(
        np.array([distances], float),
        np.arange(len(targets))[None],
        np.array([targets]),
        None if says is None else np.array([says], float),
        None if offsets is None else np.array([offsets], float),
    )
    task = "regression" if aggregator else "classification"
    outcome = decide(neighbours, Voting(task, k or len(targets), weights, aggregator or "mean"))
    return type(outcome)(*(None if part is None else part[0].tolist() for part in outcome))


def test_a_tied_vote_goes_to_the_nearest_not_the_lowest_label():
    outcome = one([1, 2, 3, 4], [9, 1, 1, 9])
    assert (outcome.predictions, outcome.shares) == (9, [0.5, 0.5, 0, 0])


def test_totals_that_differ_only_by_rounding_are_tied():
    assert one([1, 1, 1], [7, 8, 8], says=[0.3, 0.1, 0.2]).predictions == 7


@pytest.mark.parametrize(
    ("distances", "targets", "weights", "mean", "median"),
    [
        ([0, 0, 1], [10, 30, 500], "distance", 20, 20),
        ([0.25, 0.75], [1, 2], "uniform", 1.5, 1.5),
        ([0.25, 0.75], [1, 2], "distance", 1.25, 1),
        ([1, 2, 3, 4], [40, 10, 80, 20], "uniform", 37.5, 30),
        ([1, 2, 3, 4], [40, 10, 80, 20], "distance", 36.8, 40),
        ([5, 10], [0, 30], "distance", 10, 0),
        ([1e-300, 2e-300], [0, 1e100], "distance_squared", 2e99, 0),
        ([1e100, 2e100], [0, 1e-300], "distance_squared", 2e-301, 0),
    ],
)
def test_means_and_medians(distances, targets, weights, mean, median):
    found = one(distances, targets, weights, "mean").predictions
    assert found == pytest.approx(mean, rel=1e-15, abs=0)
    assert one(distances, targets, weights, "median").predictions == median


def test_equal_targets_average_to_themselves():
    assert one([1, 2, 3], [0.1] * 3, aggregator="mean").predictions == 0.1


def test_a_kernel_is_as_wide_as_the_first_neighbour_left_out_or_else_the_last():
    assert one([1, 3, 4], [0, 1, 2], "triangular", k=2).weights == pytest.approx([0.75, 0.25])
    assert one([1, 3], [0, 1], "triangular").weights == [1, 0]


@pytest.mark.parametrize("weights", oracle.WEIGHTINGS)
@pytest.mark.parametrize("distance", [0, 2])
def test_equally_distant_neighbours_count_alike(weights, distance):
    assert one([distance] * 3, [0, 1, 2], weights, k=2).weights == [0.5, 0.5]


def test_a_row_of_no_weight_neither_silences_others_nor_breaks_a_tie():
    assert one([0, 1, 3], [0, 1, 2], "distance", says=[0, 1, 1]).weights == pytest.approx(
        [0, 0.75, 0.25]
    )
    assert one([1, 2, 3], [5, 6, 5], says=[0, 1, 1]).predictions == 6


def test_neighbours_that_all_weigh_nothing_count_by_distance_alone():
    assert one([1, 3], [0, 1], "distance", says=[0, 0]).weights == pytest.approx([0.75, 0.25])


def test_labels_are_told_apart_by_every_digit_and_by_value():
    assert one([1, 2, 3], [2**62, 2**62 + 1, 2**62 + 1]).predictions == 2**62 + 1
    assert one([1, 2, 3], [0.5, 0.0, -0.0]).predictions == 0


@pytest.mark.parametrize("unit", [1e-300, 1, 1e100])
def test_linear_follows_a_trend_past_the_last_row_at_any_scale(unit):
    steps = np.arange(1.0, 21)
    outcome = one(steps * unit, 100 - 2 * steps, "uniform", "linear", offsets=steps[:, None] * unit)
    assert outcome.predictions == pytest.approx(100, abs=0.5)


def test_linear_does_not_run_away_far_from_the_rows():
    offsets = [[1e9], [1e9 + 1], [1e9 + 2]]
    outcome = one([1e9] * 3, [1, 2, 3], aggregator="linear", offsets=offsets)
    assert outcome.predictions == pytest.approx(2, abs=0.01)


def test_k_may_be_a_very_large_row_count():
    targets = np.random.default_rng(0).permutation(300_000)
    distances = np.arange(len(targets))
    assert one(distances, targets, aggregator="median").predictions == np.median(targets)
    targets[-1] = targets[-2]
    assert one(distances, targets).predictions == targets[-1]
