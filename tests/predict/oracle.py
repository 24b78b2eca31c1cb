"""One query's prediction in plain Python and NumPy. It shares no code with the engine."""

import math
from fractions import Fraction

import numpy as np

TIE = Fraction(1, 10**12)
RIDGE = Fraction(1, 10)
KERNELS = {
    "triangular": lambda u: 1 - u,
    "epanechnikov": lambda u: 1 - u * u,
    "gaussian": lambda u: Fraction(math.exp(-2 * u * u)),
}
WEIGHTINGS = ["uniform", "distance", "distance_squared", *KERNELS, "exponential"]


def weights(distances, k, weighting, row_weights=None):
    """Return the first k neighbours' weights. `distances` has k + 1 if there is a further row."""
    width = Fraction(distances[min(k, len(distances) - 1)])
    says = [1] * k if row_weights is None or not any(row_weights[:k]) else row_weights[:k]
    heard = {j: Fraction(distances[j]) for j in range(k) if says[j]}
    if weighting in KERNELS and width:
        raw = {j: KERNELS[weighting](distance / width) for j, distance in heard.items()}
    elif weighting in ("distance", "distance_squared"):
        power = 1 if weighting == "distance" else 2
        exact = {j: 1 for j, distance in heard.items() if distance == 0}
        raw = exact or {j: distance**-power for j, distance in heard.items()}
    elif weighting == "exponential" and distances[k - 1]:
        length = Fraction(distances[k - 1]) / 5
        raw = {j: Fraction(math.exp(-distance / length)) for j, distance in heard.items()}
    else:
        raw = {}
    if not any(raw.values()):
        raw = dict.fromkeys(heard, 1)
    scaled = [raw.get(j, 0) * Fraction(says[j]) for j in range(k)]
    total = sum(scaled)
    return [weight / total for weight in scaled]


def kriging(distances, offsets, length_scale, nugget, row_weights=None):
    """Return ordinary kriging's weights, from the textbook system with a Lagrange multiplier."""
    says = np.ones(len(distances)) if row_weights is None or not any(row_weights) else row_weights
    heard = np.flatnonzero(says)
    says, distance = np.array(says)[heard], np.mean(np.array(distances)[heard])
    points = [[0] * len(offsets[0]), *np.array(offsets)[heard]]
    apart = np.array([[math.dist(a, b) for a in points] for b in points])
    length = length_scale / distance if length_scale and distance else 1
    u = apart / (apart[0, 1:].mean() * length or 1)
    system = (1 + u) * np.exp(-u) + np.diag([0, *(nugget * says.mean() / says)])
    wanted = system[0].copy()
    system[0] = system[:, 0] = wanted[0] = 1
    system[0, 0] = 0
    found = np.zeros(len(distances))
    found[heard] = np.linalg.solve(system, wanted)[1:]
    return found


def shares(targets, weights):
    """Return each class's share of the weight, nearest class first, zero shares left out."""
    totals = {}
    for target, weight in zip(targets, weights, strict=False):
        if weight:
            totals[target] = totals.get(target, 0) + weight
    return totals


def vote(targets, weights):
    totals = shares(targets, weights)
    most = max(totals.values())
    return next(target for target, total in totals.items() if total >= most * (1 - TIE))


def mean(targets, weights):
    return sum(Fraction(target) * weight for target, weight in zip(targets, weights, strict=False))


def median(targets, weights):
    pairs = sorted(pair for pair in zip(targets, weights, strict=False) if pair[1])
    running = 0
    for place, (value, weight) in enumerate(pairs):
        running += weight
        if abs(2 * running - 1) <= TIE:
            return (value + pairs[place + 1][0]) / 2
        if 2 * running > 1:
            return value
    raise AssertionError("the weights do not sum to 1")


def linear(targets, weights, offsets):
    """Return the intercept of a weighted ridge fit of the targets on neighbour minus query."""
    design = [[Fraction(1), *map(Fraction, offset)] for offset in offsets[: len(weights)]]
    rows = list(zip(weights, design, map(Fraction, targets), strict=False))
    spread = sum(weight * sum(x * x for x in row[1:]) for weight, row, _ in rows)
    penalty = RIDGE * spread * sum(weight * weight for weight in weights) or 1
    size = len(design[0])
    # The normal equations, with the intercept unpenalised; the slopes are eliminated in turn.
    system = [
        [
            sum(w * row[a] * row[b] for w, row, _ in rows) + penalty * (a == b > 0)
            for b in range(size)
        ]
        + [sum(w * row[a] * target for w, row, target in rows)]
        for a in range(size)
    ]
    for last in range(size - 1, 0, -1):
        for a in range(last):
            factor = system[a][last] / system[last][last]
            system[a] = [x - factor * y for x, y in zip(system[a], system[last], strict=True)]
    return system[0][-1] / system[0][0]


def predict(distances, targets, k, weighting, aggregator=None, row_weights=None, offsets=None):
    """Return the class (with no aggregator) or the number from neighbours, nearest first."""
    says = weights(distances, k, weighting, row_weights)
    if aggregator is None:
        return vote(targets, says)
    if aggregator == "linear":
        return float(linear(targets, says, offsets))
    return float({"mean": mean, "median": median}[aggregator](targets, says))
