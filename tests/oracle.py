"""Plain float64 answers to compare with. Nothing here shares code with the product."""

import numpy as np


def distances(vectors, query, metric="euclidean", p=2.0):
    """Return the query's distance to each row, from direct differences."""
    vectors, query = np.asarray(vectors, float), np.asarray(query, float)
    if metric == "haversine":
        (lat, lon), (query_lat, query_lon) = np.radians(vectors).T, np.radians(query)
        across = np.cos(lat) * np.cos(query_lat) * np.sin((lon - query_lon) / 2) ** 2
        half_chord = np.sqrt(np.sin((lat - query_lat) / 2) ** 2 + across)
        return 2 * 6371.0088 * np.arcsin(np.minimum(half_chord, 1))
    if metric == "cosine":
        units = vectors / _norms(vectors, 2)[:, None]
        return np.minimum(_sums((units - query / _norms(query[None], 2)) ** 2) / 2, 2)
    powers = {"euclidean": 2, "manhattan": 1, "chebyshev": np.inf, "minkowski": p}
    return _norms(vectors - query, powers[metric])


def neighbours(vectors, queries, k, metric="euclidean", p=2.0, allowed=None):
    """Return each query's k nearest distances and rows. A tie goes to the earlier row."""
    rows = np.arange(len(vectors)) if allowed is None else np.flatnonzero(allowed)
    vectors = np.asarray(vectors, float)[rows]
    table = np.array([distances(vectors, query, metric, p) for query in queries])
    order = np.argsort(table, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(table, order, axis=1), rows[order]


def _sums(terms):
    # From left to right: numpy.sum pairs terms up, which rounds equal distances apart.
    return np.cumsum(terms, axis=1)[:, -1]


def _norms(vectors, p):
    sizes = np.abs(vectors)
    largest = sizes.max(axis=1)
    if p == np.inf:
        return largest
    if p == 1:
        return _sums(sizes)
    with np.errstate(all="ignore"):
        plain = _sums(sizes**p)
        rescaled = largest * _sums(np.nan_to_num(sizes / largest[:, None]) ** p) ** (1 / p)
    return np.where((plain > 1e-280) & (plain < 1e300), plain ** (1 / p), rescaled)
