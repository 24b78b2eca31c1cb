"""Scores of predictions: accuracy, balanced accuracy and macro F1; RMSE, MAE and R²."""

from typing import cast

import numpy as np

from vizinho.arrays import Floats, Ints, Targets
from vizinho.learn.dataset import Sample
from vizinho.models.learning import Score
from vizinho.predict import Voting
from vizinho.vocabulary import Task


def classes_of(targets: Targets) -> tuple[Targets, Ints]:
    """Return the sorted classes, and each target's place among them."""
    return cast("tuple[Targets, Ints]", np.unique(targets, return_inverse=True))


def normalised_weights(rows: Sample) -> Floats:
    """Return how much each row counts, summing to 1; alike if none has any weight."""
    if rows.weights is None or not rows.weights.any():
        return np.full(rows.size, 1 / rows.size)
    return np.asarray(rows.weights / rows.weights.sum())


def root_mean_square(values: Floats, weights: Floats) -> float:
    """Scale the values first, so that the squares of tiny ones do not underflow."""
    unit = np.abs(values).max() or 1.0
    return float(unit * np.sqrt(np.sum(weights * (values / unit) ** 2)))


class Scorer:
    """Measures predictions for some rows, each counting by its weight."""

    def __init__(self, rows: Sample, task: Task) -> None:
        self._truth, self._task, self._weights = rows.targets, task, normalised_weights(rows)
        self.constant: Targets
        """The best prediction that ignores the features, as an array of one."""
        if task == "classification":
            self._classes, self._codes = classes_of(rows.targets)
            self._support = np.bincount(self._codes, self._weights)
            self.constant = self._classes[[self._support.argmax()]]
        else:
            values = rows.targets.astype(np.float64)
            mean = np.sum(self._weights * values, keepdims=True).clip(values.min(), values.max())
            self.constant, self._deviation = mean, root_mean_square(values - mean, self._weights)

    def score(self, voting: Voting, predictions: Targets) -> Score:
        aggregator = voting.aggregator if self._task == "regression" else None
        return Score(
            k=voting.k, weights=voting.weights, aggregator=aggregator, **self.measures(predictions)
        )

    def measures(self, predictions: Targets) -> dict[str, float]:
        if self._task == "classification":
            return self._class_measures(predictions)
        errors = np.subtract(predictions, self._truth, dtype=np.float64)
        rmse = root_mean_square(errors, self._weights)
        # As in scikit-learn, a constant target has an R² of 1 if predicted exactly, else 0.
        ratio = min(rmse / self._deviation, 1e100) if self._deviation else float(rmse > 0)
        mae = float(np.sum(self._weights * np.abs(errors)))
        return {"rmse": rmse, "mae": mae, "r2": 1 - ratio**2}

    def _class_measures(self, predictions: Targets) -> dict[str, float]:
        count, present = len(self._classes), self._support > 0
        wrong = predictions != self._truth
        hits = np.bincount(self._codes, self._weights * ~wrong, count)
        predicted = np.searchsorted(self._classes, predictions[wrong]).clip(max=count - 1)
        known = self._classes[predicted] == predictions[wrong]
        false_positives = np.bincount(predicted, self._weights[wrong] * known, count)
        hits, support = hits[present], self._support[present]
        measures = {
            "accuracy": hits.sum() / support.sum(),
            "balanced_accuracy": np.mean(hits / support),
            "macro_f1": np.mean(2 * hits / (support + hits + false_positives[present])),
        }
        # Rounded, so that equally many hits are an equal score in whichever class they fall.
        return {name: round(float(value), 12) for name, value in measures.items()}


def error_of(score: Score) -> float:
    """Return the figure by which settings are ranked; lower is better."""
    return 1 - score.accuracy if score.accuracy is not None else score.rmse or 0.0
