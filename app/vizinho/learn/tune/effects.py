"""Each term's additive effect on the target, by ridge regression with leave-one-out selection."""

from typing import NamedTuple

import numpy as np

from vizinho.arrays import Floats, Ints, Targets
from vizinho.learn.tune.basis import Basis

# Rarer classes get no column of their own, which bounds the work.
MAX_CLASSES = 64
# The effects on many classes are summed up in this many directions.
MAX_DIRECTIONS = 8
PENALTIES = 10 ** np.arange(-2, 4.1, 0.5)
# A ramp's scale beside a linear term's. The larger it is, the less a curve is penalised.
RAMP_SCALES = (0.03, 0.3, 1.0, 4.0)


class Effects(NamedTuple):
    """An additive model of the target, scaled so that its predictions have variance 1."""

    terms: Ints
    """The terms that it uses."""
    slopes: Floats
    """[terms, directions]"""
    leverage: Floats
    """[rows, terms]: how much a row's own target moves its prediction, through each term."""
    residuals: Floats
    """[rows, directions]: leave-one-out residuals."""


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
    """Fit with the penalty and ramp scale of least leave-one-out error: residual / (1 - h)."""
    terms = _most_related(basis.values, outputs, max_terms)
    roots = np.sqrt(weights)[:, None]
    design, response = (
        roots * (matrix - np.average(matrix, axis=0, weights=weights))
        for matrix in (basis.values[:, terms], outputs)
    )
    gram, ramps = design.T @ design, terms >= basis.width
    intercept = weights / weights.sum()

    least = np.inf
    for ramp_scale in RAMP_SCALES if ramps.any() else RAMP_SCALES[:1]:
        scales = np.where(ramps, ramp_scale, 1.0)
        spectrum, axes = np.linalg.eigh(gram * scales * scales[:, None])
        axes *= scales[:, None]
        rotated = design @ axes
        shrinks = 1 / (spectrum.clip(0)[:, None] + PENALTIES)
        # 1 - h for each row and penalty, where h is the diagonal of the hat matrix.
        divisors = np.maximum(1 - intercept[:, None] - rotated**2 @ shrinks, 1e-6)
        moments = rotated.T @ response
        for shrink, divisor in zip(shrinks.T, divisors.T, strict=True):
            residuals = (response - rotated @ (moments * shrink[:, None])) / divisor[:, None]
            if (error := np.sum(residuals**2)) < least:
                least, best = error, (axes * shrink, axes, moments, residuals)

    shrunk, axes, moments, residuals = best
    slopes = shrunk @ moments
    variances, directions = np.linalg.eigh(slopes.T @ gram @ slopes / len(design))
    # Class memberships sum to 1, so the last direction is empty.
    count = min(MAX_DIRECTIONS, max(1, outputs.shape[1] - 1))
    directions = directions[:, -count:] / np.sqrt(max(variances.sum(), 1e-12))
    leverage = design @ (shrunk @ axes.T) * design
    return Effects(terms, slopes @ directions, leverage, residuals @ directions / roots)


def _most_related(values: Floats, outputs: Floats, count: int) -> Ints:
    if values.shape[1] <= count:
        return np.arange(values.shape[1])
    strength = np.sum((values.T @ outputs) ** 2, axis=1) / (np.sum(values**2, axis=0) + 1e-12)
    return np.sort(np.argsort(-strength, kind="stable")[:count])
