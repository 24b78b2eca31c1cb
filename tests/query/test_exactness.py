"""The whole service against the plain oracles, and against scikit-learn on public tables."""

import time
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from tests import oracle
from tests.predict import oracle as voting
from vizinho.vocabulary import MetricName

SPREADS = {
    "lattice": lambda random, shape: random.integers(1, 4, shape) * 1.0,
    "offset": lambda random, shape: 40 + random.normal(size=shape) * 1e-4,
}


@pytest.mark.parametrize(
    ("metric", "spread"),
    [(metric, "offset") for metric in get_args(MetricName)]
    + [(metric, "lattice") for metric in ("euclidean", "manhattan", "chebyshev")],
)
def test_every_weighting_and_aggregator_agrees_with_the_oracle(api, metric, spread):
    random = np.random.default_rng(1)
    points = SPREADS[spread](random, (305, 2 if metric == "haversine" else 5))
    rows, queries, targets = points[5:], points[:5], random.integers(4, size=300)
    power = {"p": 3} if metric == "minkowski" else {}
    api.upload({"features": rows.tolist(), "targets": targets.tolist()}, metric=metric, **power)
    distances, nearest = oracle.neighbours(rows, queries, 8, metric, **power)
    for weights, aggregator in product(voting.WEIGHTINGS, (None, "mean", "median")):
        task = {"task": "regression", "aggregator": aggregator} if aggregator else {}
        answer = api.predict(queries.tolist(), k=7, weights=weights, neighbors=True, **task)
        assert [[n["id"] for n in row] for row in answer["neighbors"]] == nearest[:, :7].tolist()
        expected = [
            voting.predict(near.tolist(), targets[found].tolist(), 7, weights, aggregator)
            for near, found in zip(distances, nearest, strict=True)
        ]
        assert answer["predictions"] == pytest.approx(expected, rel=1e-6)


def test_health_is_answered_while_a_long_batch_runs(api):
    random = np.random.default_rng(3)
    rows = {"features": random.normal(size=(5000, 8)).tolist(), "targets": [0, 1] * 2500}
    api.upload(rows, metric="minkowski", p=2.5)
    with ThreadPoolExecutor(1) as pool:
        batch = pool.submit(api.predict, random.normal(size=(2000, 8)).tolist(), k=500)
        answered = 0
        while not batch.done():
            answered += api.get("/health").is_success
            time.sleep(0.01)
    assert len(batch.result()["predictions"]) == 2000
    # A blocked loop would let one through at the end, and a few before the batch is read.
    assert answered > 20


@pytest.mark.parametrize(
    ("file", "target", "model"),
    [
        ("california-housing.csv", "median_house_value", KNeighborsRegressor),
        ("penguins.csv", "species", KNeighborsClassifier),
        ("titanic-train.csv", "Survived", KNeighborsClassifier),
    ],
)
def test_a_table_is_measured_as_scikit_learn_would(api, shared_data, file, target, model):
    described = api.upload((shared_data / file).read_bytes(), target=target)
    kinds = {column["name"]: column["kind"] for column in described["columns"]}
    numbers = [name for name, kind in kinds.items() if kind == "number"]
    categories = [name for name, kind in kinds.items() if kind == "category"]
    table = pd.read_csv(shared_data / file)
    encoder = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numbers),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), categories),
    )
    fitted = model(7, weights="distance", algorithm="kd_tree")
    fitted.fit(encoder.fit_transform(table), table[target])
    asked = table.sample(200, random_state=0)
    asked[numbers] = asked[numbers] * np.random.default_rng(0).uniform(
        0.99, 1.01, (200, len(numbers))
    )
    instances = asked[numbers + categories].astype(object).where(asked.notna(), None)
    answer = api.predict(instances.to_dict("records"), k=7, weights="distance", neighbors=True)

    distances, _ = fitted.kneighbors(encoder.transform(asked), 8)
    found = [[neighbour["distance"] for neighbour in row] for row in answer["neighbors"]]
    np.testing.assert_allclose(found, distances[:, :7], atol=1e-9)
    untied = distances[:, 7] - distances[:, 6] > 1e-9
    assert untied.sum() > 150
    expected = fitted.predict(encoder.transform(asked))[untied].tolist()
    assert np.array(answer["predictions"])[untied].tolist() == pytest.approx(expected)
