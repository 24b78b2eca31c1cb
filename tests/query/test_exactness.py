"""The whole service against the plain oracles, and against scikit-learn on public tables."""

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


@pytest.mark.parametrize(
    ("file", "target", "model", "unused"),
    [
        ("california-housing.csv", "median_house_value", KNeighborsRegressor, ""),
        ("penguins.csv", "species", KNeighborsClassifier, ""),
        ("titanic-train.csv", "Survived", KNeighborsClassifier, "PassengerId Name Ticket Cabin"),
    ],
)
def test_a_table_is_measured_as_scikit_learn_would(api, shared_data, file, target, model, unused):
    api.upload((shared_data / file).read_bytes(), target=target)
    table = pd.read_csv(shared_data / file).drop(columns=unused.split())
    numbers = [*table.drop(columns=target).select_dtypes("number")]
    categories = [name for name in table if name not in (target, *numbers)]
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
