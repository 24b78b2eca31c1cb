"""Awkward kinds of data. Each maker takes a generator, a row count and a width."""

import numpy as np


def normal(rng, count, width):
    return rng.normal(size=(count, width))


def decaying(rng, count, width):
    rotation = np.linalg.qr(rng.normal(size=(width, width))).Q
    return normal(rng, count, width) / np.arange(1, width + 1) @ rotation


def offset(rng, count, width):
    return normal(rng, count, width) * 1e-3 + 10.0 ** rng.integers(2, 12)


def far_clusters(rng, count, width):
    centers = normal(rng, 3, width) * 10.0 ** rng.integers(2, 12)
    return normal(rng, count, width) + centers[rng.integers(3, size=count)]


def outliers(rng, count, width):
    values = normal(rng, count, width)
    values[rng.random(values.shape) < 0.1 / width] = rng.choice([30, 999999, -1e100])
    return values


def lattice(rng, count, width):
    return rng.integers(-2, 3, size=(count, width)).astype(float)


def near_ties(rng, count, width):
    """Gaps that float64 sees and float32 does not."""
    return lattice(rng, count, width) + normal(rng, count, width) * 1e-9


def sparse_binary(rng, count, width):
    return (rng.random((count, width)) < 0.1).astype(float)


def duplicates(rng, count, width):
    return normal(rng, 4, width)[rng.integers(4, size=count)]


def constant(rng, count, width):
    return np.full((count, width), rng.normal())


def huge(rng, count, width):
    return rng.uniform(-1e100, 1e100, size=(count, width))


def tiny(rng, count, width):
    return normal(rng, count, width) * rng.choice([1e-25, 1e-160, 1e-300])


def every_magnitude(rng, count, width):
    return normal(rng, count, width) * 10.0 ** rng.integers(-300, 99, size=(count, 1))


def uneven_columns(rng, count, width):
    return normal(rng, count, width) * 10.0 ** rng.integers(-6, 7, size=width)


MAKERS = [
    *(normal, decaying, offset, far_clusters, outliers, lattice, near_ties, sparse_binary),
    *(duplicates, constant, huge, tiny, every_magnitude, uneven_columns),
]


def rows_and_queries(maker, rng, count, width, metric):
    """Return rows, and queries that are like them, among them, and far from them."""
    values = maker(rng, count + 6, 2 if metric == "haversine" else width)
    values = np.vstack([values, values[rng.integers(count, size=2)], -1e3 * values[-1:] + 1])
    values = values.clip(-1e100, 1e100)
    if metric == "haversine":
        values = np.fmod(values, (90, 180))
    if metric == "cosine":
        values[~values.any(axis=1), 0] = 1
    return values[:count], values[count:]
