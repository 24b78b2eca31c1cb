"""Kriging and `exponential` through the service: their defaults, settings and refusals."""

from typing import get_args

import numpy as np
import pytest

from tests.calls import ok, refusal
from tests.predict import oracle
from vizinho.catalog.settings import Configuration
from vizinho.errors import InvalidInputError
from vizinho.models.datasets import DatasetSettings
from vizinho.models.predictions import PredictOptions
from vizinho.predict import Voting
from vizinho.search import Metric
from vizinho.vocabulary import MetricName


def waves(rows=300):
    points = np.random.default_rng(0).uniform(1, 5, (rows, 2))
    return points, np.sin(points).sum(axis=1)


def upload(api, rows=300, **settings):
    points, targets = waves(rows)
    return api.upload({"features": points.tolist(), "targets": targets.tolist()}, **settings)


def listed(answer, field):
    return np.array([[neighbour[field] for neighbour in row] for row in answer["neighbors"]])


def searched(points, metric):
    if metric == "haversine":
        lat, lon = np.radians(points).T
        return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    return points / np.linalg.norm(points, axis=1, keepdims=True) if metric == "cosine" else points


@pytest.mark.parametrize("metric", get_args(MetricName))
def test_every_metric_gives_the_oracle_s_weights_and_their_sum(api, metric):
    length = 150 if metric == "haversine" else 1.5
    upload(api, metric=metric, weights="kriging", length_scale=length, nugget=0.01)
    queries = np.array([[2.0, 3.0], [4.9, 1.0]])
    answer = api.predict(queries.tolist(), neighbors=True)
    weights, rows = listed(answer, "weight"), searched(waves()[0], metric)[listed(answer, "id")]
    for at, query in enumerate(searched(queries, metric)):
        expected = oracle.kriging(listed(answer, "distance")[at], rows[at] - query, length, 0.01)
        assert weights[at] == pytest.approx(expected, abs=1e-9)
    assert answer["predictions"] == pytest.approx((weights * listed(answer, "target")).sum(axis=1))


def test_untuned_kriging_beats_inverse_distance_on_a_smooth_target(api):
    upload(api)
    queries = waves(400)[0][300:].tolist()

    def error(weights):
        return np.abs(api.predict(queries, weights=weights)["predictions"] - waves(400)[1][300:])

    assert error("kriging").mean() < error("distance").mean() / 2


def test_k_follows_the_weighting_unless_it_is_set(api):
    def k(**options):
        return api.predict([[2, 2]], **options)["k"]

    upload(api)
    assert (k(), k(weights="kriging"), k(weights="kriging", k=9)) == (5, 64, 9)
    assert upload(api, 40, weights="kriging")["settings"]["k"] == 40
    assert (k(), k(weights="distance")) == (40, 5)
    upload(api, k=280)
    assert k(weights="kriging") == 256


def test_what_kriging_cannot_do_is_refused(api):
    upload(api, aggregator="median")
    assert api.predict([[2, 2]], weights="kriging")["aggregator"] == "mean"
    for aggregator in ("median", "linear"):
        refused = api.ask([[2, 2]], weights="kriging", aggregator=aggregator)
        assert aggregator in refusal(refused, 422)
    assert "256" in refusal(api.ask([[2, 2]], weights="kriging", k=257), 422)
    assert "median" in refusal(api.change(weights="kriging"), 422)
    api.configure(weights="kriging", aggregator=None)
    assert "median" in refusal(api.ask([[2, 2]], aggregator="median"), 422)
    assert "256" in refusal(api.change(k=257), 422)
    assert "nugget" in refusal(api.change(nugget=0), 422)


def test_a_length_scale_belongs_to_its_weighting(api):
    assert "length_scale" not in upload(api, weights="kriging")["settings"]
    kriged = api.predict([[2, 2]])["predictions"]
    upload(api, weights="exponential", length_scale=0.05)
    answer = api.predict([[2, 2]], neighbors=True)
    expected = np.exp(-listed(answer, "distance") / 0.05)
    assert listed(answer, "weight") == pytest.approx(expected / expected.sum())
    assert api.predict([[2, 2]], weights="kriging")["predictions"] == kriged
    assert "length_scale" not in api.configure(weights="kriging")["settings"]


def test_intervals_hold_though_weights_are_negative(api):
    upload(api, weights="kriging")
    points, targets = (part[300:] for part in waves(700))
    low, high = np.array(api.predict(points.tolist(), coverage=0.9)["intervals"]).T
    assert (low < high).all()
    assert 0.83 < np.mean((low <= targets) & (targets <= high)) < 0.97


def test_evaluate_scores_kriging_when_it_is_named(api):
    upload(api, 80)
    asked = {"k_max": 30, "weights": ["distance", "kriging"]}
    answer = ok(api.post("/datasets/data/evaluate", json=asked))
    assert {s["aggregator"] for s in answer["results"] if s["weights"] == "kriging"} == {"mean"}
    assert answer["best"]["weights"] == "kriging"


@pytest.mark.parametrize("options", [{"k": 257}, {"aggregator": "median"}])
def test_what_a_tuned_kriging_cannot_do_goes_to_the_weighting_from_before(options):
    chosen = Voting("regression", 48, "kriging", "mean")
    tuned = Configuration(DatasetSettings(weights="distance")).tuned(None, chosen, Metric())
    assert tuned.voting_for(PredictOptions(), "regression", 300) == chosen
    assert tuned.voting_for(PredictOptions(**options), "regression", 300).weights == "distance"
    with pytest.raises(InvalidInputError, match="kriging"):
        tuned.voting_for(PredictOptions(weights="kriging", **options), "regression", 300)
