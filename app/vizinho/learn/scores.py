"""Scores of predictions against the truth. Each equals scikit-learn's."""

from collections.abc import Sequence
from typing import NamedTuple, cast

import numpy as np

from vizinho.arrays import Floats, Ints, Targets
from vizinho.learn.dataset import concatenated
from vizinho.learn.ranking import Ranking
from vizinho.models.learning import Score
from vizinho.predict import Outcome, Voters, Voting
from vizinho.vocabulary import Task

# scikit-learn's `log_loss` clips there too, so a true class with no vote costs 36.04.
LEAST_PROBABILITY = float(np.finfo(np.float64).eps)


class Predicted(NamedTuple):
    """What is scored of each row's outcome."""

    predictions: Targets
    true_shares: Floats | None = None
    """Classes only: the probability that the row's own class got."""
    positive_shares: Floats | None = None
    """Two classes only: the probability that the positive one got."""

    @classmethod
    def of(
        cls, truth: Targets, voters: Voters, outcome: Outcome, positive: float | None
    ) -> "Predicted":
        if outcome.shares is None:
            return cls(outcome.predictions)
        # Not one minus the other's share, whose rounding would part probabilities that tie.
        shares = None if positive is None else class_share(np.array([positive]), voters, outcome)
        return cls(outcome.predictions, class_share(truth, voters, outcome), shares)

    @classmethod
    def joined(cls, pieces: Sequence["Predicted"]) -> "Predicted":
        fields = zip(*pieces, strict=True)
        return cls._make(None if parts[0] is None else concatenated(parts) for parts in fields)

    def take(self, rows: Ints) -> "Predicted":
        return Predicted._make(None if part is None else part[rows] for part in self)


def class_share(classes: Targets, voters: Voters, outcome: Outcome) -> Floats:
    """Return the share of each query's vote that went to the given class."""
    assert outcome.shares is not None
    nearest = (voters.targets[:, : outcome.shares.shape[1]] == classes[:, None]).argmax(axis=1)
    places = np.arange(len(nearest)), nearest
    return np.asarray(outcome.shares[places] * (voters.targets[places] == classes))


def classes_of(targets: Targets) -> tuple[Targets, Ints]:
    """Return the sorted classes, and each target's place among them."""
    return cast("tuple[Targets, Ints]", np.unique(targets, return_inverse=True))


def normalised_weights(weights: Floats | None, rows: int) -> Floats:
    """Return how much each row counts, summing to 1; alike if none has any weight."""
    if weights is None or not weights.any():
        return np.full(rows, 1 / rows)
    return np.asarray(weights / weights.sum())


def root_mean_square(values: Floats, weights: Floats) -> float:
    """Scale the values first, so that the squares of tiny ones do not underflow."""
    unit = np.abs(values).max() or 1.0
    return float(unit * np.sqrt(np.sum(weights * (values / unit) ** 2)))


class Scorer:
    """Measures predictions for some rows, each counting by its weight."""

    def __init__(
        self, truth: Targets, weights: Floats | None, task: Task, positive: float | None = None
    ) -> None:
        self._truth, self._task = truth, task
        self._weights = normalised_weights(weights, len(truth))
        if task == "classification":
            self._classes, self._codes = classes_of(truth)
            self._support = np.bincount(self._codes, self._weights)
            self._is_positive = truth == positive
        else:
            values = truth.astype(np.float64)
            mean = np.sum(self._weights * values).clip(values.min(), values.max())
            self._deviation = root_mean_square(values - mean, self._weights)

    def score(self, voting: Voting, predicted: Predicted, *, thresholds: bool = False) -> Score:
        """The table of `thresholds` is for a score that stands alone, not one of hundreds."""
        ranking = self._ranking(predicted) if thresholds else None
        return Score(
            k=voting.k,
            weights=voting.weights,
            aggregator=voting.aggregator if self._task == "regression" else None,
            thresholds=ranking.thresholds() if ranking else None,
            **self.measures(predicted),
        )

    def measures(self, predicted: Predicted) -> dict[str, float]:
        if self._task == "classification":
            return self._class_measures(predicted)
        errors = np.subtract(predicted.predictions, self._truth, dtype=np.float64)
        rmse = root_mean_square(errors, self._weights)
        # As in scikit-learn, a constant target has an R² of 1 if predicted exactly, else 0.
        ratio = min(rmse / self._deviation, 1e100) if self._deviation else float(rmse > 0)
        mae = float(np.sum(self._weights * np.abs(errors)))
        return {"rmse": rmse, "mae": mae, "r2": 1 - ratio**2}

    def _class_measures(self, predicted: Predicted) -> dict[str, float]:
        (predictions, true_shares, _), count = predicted, len(self._classes)
        assert true_shares is not None
        wrong = predictions != self._truth
        hits = np.bincount(self._codes, self._weights * ~wrong, count)
        mistaken = predictions[wrong]
        codes = np.searchsorted(self._classes, mistaken).clip(max=count - 1)
        known = self._classes[codes] == mistaken
        false_positives = np.bincount(codes, self._weights[wrong] * known, count)
        present = self._support > 0
        hits, support = hits[present], self._support[present]
        f1 = 2 * hits / (support + hits + false_positives[present])
        losses = -np.log(true_shares.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY))
        measures = {
            "accuracy": hits.sum() / support.sum(),
            "balanced_accuracy": np.mean(hits / support),
            # A class that is predicted and never true has an F1 of 0.
            "macro_f1": f1.sum() / (count + len(np.unique(mistaken[~known]))),
            "log_loss": np.sum(self._weights * losses),
        }
        if ranking := self._ranking(predicted):
            measures |= {"auc": ranking.auc(), "average_precision": ranking.average_precision()}
        # Rounded, so that equally many hits are an equal score in whichever class they fall.
        return {name: round(float(value), 12) for name, value in measures.items()}

    def _ranking(self, predicted: Predicted) -> Ranking | None:
        """Rank the rows, unless they lack positives or negatives."""
        if predicted.positive_shares is None:
            return None
        ranking = Ranking(predicted.positive_shares, self._is_positive, self._weights)
        return ranking if ranking.has_both else None


def error_of(score: Score, is_balanced: bool = False) -> float:
    """Return the figure by which settings are ranked; lower is better."""
    accuracy = score.balanced_accuracy if is_balanced else score.accuracy
    return 1 - accuracy if accuracy is not None else score.rmse or 0.0
