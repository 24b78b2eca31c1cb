"""What can be predicted with no features: the commonest class, or the mean."""

from collections.abc import Callable

import numpy as np

from vizinho.arrays import Floats, Ints, Mask, Targets
from vizinho.learn.dataset import Sample
from vizinho.learn.scores import Predicted, Scorer, classes_of, normalised_weights
from vizinho.models.learning import Baseline
from vizinho.vocabulary import Label, Task


class Prior:
    """The distribution of some rows' targets."""

    def __init__(self, targets: Targets, weights: Floats | None, task: Task) -> None:
        self._task, weights = task, normalised_weights(weights, len(targets))
        self.constant: Targets
        """The best prediction that ignores the features, as an array of one."""
        if task == "classification":
            self._classes, codes = classes_of(targets)
            self._shares = np.bincount(codes, weights)
            self.constant = self._classes[[self._shares.argmax()]]
        else:
            values = targets.astype(np.float64)
            self.constant = np.sum(weights * values, keepdims=True).clip(values.min(), values.max())

    def predict(self, truth: Targets, positive: float | None) -> Predicted:
        """Give every row the same answer."""
        predictions = self.constant.repeat(len(truth))
        if self._task == "regression":
            return Predicted(predictions)
        shares = None if positive is None else self._share_of(np.full(len(truth), positive))
        return Predicted(predictions, self._share_of(truth), shares)

    def scored(
        self, scorer: Scorer, predicted: Predicted, labels: Callable[[Targets], list[Label]]
    ) -> Baseline:
        [constant] = (
            labels(self.constant) if self._task == "classification" else self.constant.tolist()
        )
        return Baseline(prediction=constant, **scorer.measures(predicted))

    def _share_of(self, classes: Targets) -> Floats:
        places = np.searchsorted(self._classes, classes).clip(max=len(self._classes) - 1)
        return np.asarray(self._shares[places] * (self._classes[places] == classes))


def baseline_for(rows: Sample, known: Sample, task: Task, positive: float | None) -> Predicted:
    """Predict each row from the `known` rows that may judge it, as its neighbours have to.

    Leaving out a row's own group would turn the commonest of even classes against every row, and
    flatter the scores beside it. So classes heed only time.
    """
    weights = normalised_weights(known.weights, known.size)
    guess = Prior(known.targets, known.weights, task).predict(rows.targets, positive)
    if rows.times is not None and known.times is not None:
        order = np.flatnonzero(known.times >= 0)
        order = order[known.times[order].argsort(kind="stable")]
        earlier = np.searchsorted(known.times[order], rows.times)
        return _from_earlier(
            rows.targets, earlier, known.targets[order], weights[order], guess, positive
        )
    if task == "regression" and rows.groups is not None and known.groups is not None:
        # The groups' deviations from the mean cancel, so the others' sum is minus a group's own.
        mean = float(guess.predictions[0])
        own = np.bincount(known.groups + 1, weights * (known.targets - mean)).astype(np.float64)
        others = 1 - np.bincount(known.groups + 1, weights).astype(np.float64)
        own[0] = 0  # Rows with no group are not one group: all others judge them.
        return Predicted(mean - _ratio(own, others, 0.0)[rows.groups + 1])
    return guess


def _from_earlier(
    truth: Targets, earlier: Ints, targets: Targets, weights: Floats, guess: Predicted,
    positive: float | None,
) -> Predicted:  # fmt: skip
    """Predict from the first `earlier` targets, for each row. Where those are none, guess."""

    def share(values: Floats | Mask, default: Floats) -> Floats:
        return _ratio(_running(weights * values)[earlier], totals, default)

    totals = _running(weights)[earlier]
    if guess.true_shares is None:
        return Predicted(guess.predictions + share(targets - guess.predictions[0], np.zeros(1)))
    # Sorted by class and then by time, each class's running total is a stretch of one array.
    classes, codes = classes_of(targets)
    by_class, span = codes.argsort(kind="stable"), len(targets) + 1
    keys, sums = codes[by_class] * span + by_class, _running(weights[by_class])

    def total_before(wanted: Ints, places: Ints) -> Floats:
        start, stop = np.searchsorted(keys, [wanted * span, wanted * span + places])
        return np.asarray(sums[stop] - sums[start])

    places = np.arange(len(targets))
    reached = total_before(codes, places + 1).round(12)
    takes_lead = reached > np.maximum.accumulate(np.append(-1, reached))[:-1]
    leaders = targets[np.maximum.accumulate(places * takes_lead)]
    own = total_before(np.searchsorted(classes, truth), earlier)
    return Predicted(
        np.where(totals > 0, leaders[earlier - 1], guess.predictions),
        _ratio(own, totals, guess.true_shares),
        None
        if guess.positive_shares is None
        else share(targets == positive, guess.positive_shares).round(12),
    )


def _running(values: Floats) -> Floats:
    """Return the sum of the first none, one, two and so on."""
    return np.append(0, values.cumsum())


def _ratio(parts: Floats, totals: Floats, default: Floats | float) -> Floats:
    # Weights sum to 1, and what is left of them may be rounding alone.
    has_weight = totals > 1e-12
    return np.where(has_weight, parts / np.where(has_weight, totals, 1), default)
