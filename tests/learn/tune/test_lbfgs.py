import numpy as np
import pytest
from scipy import optimize

from vizinho.learn.tune.lbfgs import minimise


def bowl(seed):
    """A convex quadratic whose lowest point is partly outside the box from -1 to 1."""
    rng = np.random.default_rng(seed)
    matrix, centre = rng.normal(size=(30, 8)), rng.normal(size=8)

    def objective(point):
        gaps = matrix @ (point - centre)
        return gaps @ gaps, 2 * matrix.T @ gaps

    return objective


@pytest.mark.parametrize("seed", range(10))
def test_it_finds_the_lowest_point_within_reach(seed):
    objective, start = bowl(seed), np.zeros(8)
    wanted = optimize.minimize(objective, start, jac=True, bounds=[(-1, 1)] * 8).x
    assert minimise(objective, start, 1, 50, lambda: False) == pytest.approx(wanted, abs=1e-3)


def test_it_takes_one_step_when_late():
    late = minimise(bowl(0), np.zeros(8), 1, 50, lambda: True)
    assert (late == minimise(bowl(0), np.zeros(8), 1, 1, lambda: False)).all()
    assert bowl(0)(late)[0] < bowl(0)(np.zeros(8))[0]


def test_it_never_steps_to_a_loss_that_is_not_a_number():
    def objective(point):
        return np.nan if point.any() else 1.0, np.ones(2)

    assert not minimise(objective, np.zeros(2), 1, 5, lambda: False).any()
