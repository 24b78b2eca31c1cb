"""Which classes are taken for which."""

from collections.abc import Callable

import numpy as np

from vizinho.arrays import Targets
from vizinho.learn.dataset import concatenated
from vizinho.learn.scores import classes_of
from vizinho.models.learning import Confusion
from vizinho.vocabulary import Label

# The matrix grows with the square of the class count.
MAX_CLASSES = 300


def confusion_of(
    truth: Targets, predictions: Targets, labels: Callable[[Targets], list[Label]], notes: list[str]
) -> Confusion | None:
    classes, codes = classes_of(concatenated([truth, predictions]))
    if len(classes) > MAX_CLASSES:
        notes.append(f"There is no confusion matrix for more than {MAX_CLASSES} classes")
        return None
    matrix = np.zeros((len(classes), len(classes)), np.int64)
    np.add.at(matrix, (codes[: len(truth)], codes[len(truth) :]), 1)
    named = labels(classes)
    order = sorted(range(len(named)), key=named.__getitem__)
    return Confusion(labels=sorted(named), matrix=matrix[np.ix_(order, order)].tolist())
