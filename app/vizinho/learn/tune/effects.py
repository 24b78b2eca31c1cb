"""Each term's additive effect on the target, by ridge regression."""

from typing import NamedTuple

import numpy as np

from vizinho.arrays import Floats, Ints, Targets
from vizinho.learn.tune.basis import Basis

MAX_CLASSES = 64
# The effects on many classes are summed up in this many directions.
MAX_DIRECTIONS = 8
PENALTIES = 10 ** np.arange(-2, 4.1, 0.5)
# How freely curves may bend: a ramp's scale beside a straight line's.
BENDS = (0.03, 0.3, 1.0, 4.0)


class Effects(NamedTuple):
    """An additive model of the target, scaled so that its predictions have variance 1."""

    terms: Ints
    """The terms that it uses."""
    slopes: Floats
    """[terms, directions]"""
    leverage: Floats
    """[rows, terms]: how much a row's own target moves its prediction, through each term."""
    misses: Floats
    """[rows, directions]: each row's error had it been left out of the fit."""


def outputs_of(targets: Targets, classify: bool) -> Floats:
    """Return the targets as centred columns: one for each common class, or one in all."""
    if not classify:
        values = np.subtract(targets, targets.mean())[:, None]
        values /= np.abs(values).max() or 1.0
        return np.asarray(values / (values.std() or 1.0))
    classes, counts = np.unique(targets, return_counts=True)
    common = classes[np.argsort(-counts, kind="stable")[: 1 if len(classes) == 2 else MAX_CLASSES]]
    members = targets[:, None] == common
    return np.asarray(members - members.mean(axis=0))


def fit_effects(basis: Basis, outputs: Floats, weights: Floats, max_terms: int) -> Effects:
    """Fit with the penalty and bend whose leave-one-out error, known in closed form, is least."""
    terms = _most_related(basis.values, outputs, max_terms)
    roots = np.sqrt(weights)[:, None]
    design, wanted = (
        roots * (matrix - np.average(matrix, axis=0, weights=weights))
        for matrix in (basis.values[:, terms], outputs)
    )
    gram, ramps = design.T @ design, terms >= basis.width
    intercept = weights / weights.sum()

    least = np.inf
    for bend in BENDS if ramps.any() else BENDS[:1]:
        scales = np.where(ramps, bend, 1.0)
        spectrum, axes = np.linalg.eigh(gram * scales * scales[:, None])
        axes *= scales[:, None]
        rotated = design @ axes
        shrinks = 1 / (spectrum.clip(0)[:, None] + PENALTIES)
        freedoms = np.maximum(1 - intercept[:, None] - rotated**2 @ shrinks, 1e-6)
        moments = rotated.T @ wanted
        for shrink, freedom in zip(shrinks.T, freedoms.T, strict=True):
            misses = (wanted - rotated @ (moments * shrink[:, None])) / freedom[:, None]
            if (error := np.sum(misses**2)) < least:
                least, best = error, (axes * shrink, axes, moments, misses)

    shrunk, axes, moments, misses = best
    slopes = shrunk @ moments
    variances, directions = np.linalg.eigh(slopes.T @ gram @ slopes / len(design))
    # Class memberships sum to 1, so the last direction is empty.
    count = min(MAX_DIRECTIONS, max(1, outputs.shape[1] - 1))
    directions = directions[:, -count:] / np.sqrt(max(variances.sum(), 1e-12))
    leverage = design @ (shrunk @ axes.T) * design
    return Effects(terms, slopes @ directions, leverage, misses @ directions / roots)


def _most_related(values: Floats, outputs: Floats, count: int) -> Ints:
    if values.shape[1] <= count:
        return np.arange(values.shape[1])
    strength = np.sum((values.T @ outputs) ** 2, axis=1) / (np.sum(values**2, axis=0) + 1e-12)
    return np.sort(np.argsort(-strength, kind="stable")[:count])
