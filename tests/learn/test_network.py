import numpy as np
import polars as pl
import pytest

from vizinho.encoding import Encoder
from vizinho.learn import Tuning
from vizinho.learn.network import Input, Matrix, Network
from vizinho.search import Metric

KNOTS = [-3.0, -1.0, 0.5, 4.0]


@pytest.fixture(scope="module")
def dataset(stored):
    rng = np.random.default_rng(0)
    x, z = rng.normal(10, 5, (2, 600))
    towns = [f"t{n % 200}" for n in range(500)] + ["capital"] * 100
    gappy = pl.Series(z).scatter(range(0, 600, 7), None)
    return stored({"x": x, "z": gappy, "town": towns, "y": x}, "regression")


@pytest.fixture(scope="module")
def tuning(dataset):
    rng, fit = np.random.default_rng(1), dataset.encoder.category_fits["town"]
    inputs = [
        Input(column="x", part="", low=10, span=2, knots=KNOTS),
        Input(column="z", part="", gap=True),
        Input(column="town", part=fit.common[0]),
        Input(column="town", part=fit.rare[5]),
    ]
    table, output = Matrix.of(rng.normal(size=(8, 3 + 9))), Matrix.of(rng.normal(size=(9, 3)))
    network = Network(inputs=inputs, table=table, output=output)
    return Tuning(replaces=Metric(), width=3, network=network, typical=1)


def by_hand(network, row):
    table, x = network.table.values().astype(float), (row["x"] - 10) / 2
    at = min(max(np.searchsorted(KNOTS, x) - 1, 0), len(KNOTS) - 2)
    share = (x - KNOTS[at]) / (KNOTS[at + 1] - KNOTS[at])
    flags = [row["z"] is None, *(row["town"] == one.part for one in network.inputs[2:]), True]
    sums = (1 - share) * table[at] + share * table[at + 1] + np.array(flags) @ table[4:]
    return sums[:3] + np.maximum(sums[3:], 0) @ network.output.values()


@pytest.mark.parametrize("refitted", [False, True])
def test_the_map_follows_the_cells_whatever_the_encoder(dataset, tuning, refitted):
    rows, encoder = dataset.frame, dataset.encoder
    if refitted:  # The rare town becomes a common one, and the median moves.
        more = rows[:201].with_columns(pl.col("z") + 3, town=pl.lit(tuning.network.inputs[3].part))
        encoder = Encoder.fit(dataset.snapshot.table, rows.vstack(more), "minmax", "euclidean")
        encoder = encoder.changed(column_weights={"x": 2, "z": 3, "town": 0.5})
    expected = np.array([by_hand(tuning.network, row) for row in rows.iter_rows(named=True)])
    assert tuning.bind(encoder)(encoder.encode(rows))[:, :3] == pytest.approx(expected, abs=1e-4)


def test_a_rare_value_keeps_its_vector_under_a_column_weight(dataset, tuning):
    encoder, rows = dataset.encoder.changed(column_weights={"town": 3}), dataset.frame
    weighted = tuning.bind(encoder)(encoder.encode(rows))
    assert weighted[:, :3] == pytest.approx(
        tuning.bind(dataset.encoder)(dataset.all.encoded)[:, :3]
    )


def test_a_far_value_stays_far_and_finite(dataset, tuning):
    rows = dataset.frame[:1].with_columns(x=1e99)
    vector = tuning.bind(dataset.encoder)(dataset.encoder.encode(rows))
    assert 1e6 < np.abs(vector).max() < np.inf
