import numpy as np
import pytest
from sklearn import metrics

from vizinho.learn.ranking import MAX_THRESHOLDS
from vizinho.learn.scores import Predicted, Scorer
from vizinho.predict import Voters, Voting, decide


def scored(seed, classes, k, weighting, weighted, truth=None):
    """Return the score of random votes, and what scikit-learn needs to score them."""
    rng = np.random.default_rng(seed)
    truth = rng.integers(0, classes, 300) if truth is None else truth
    targets = np.where(
        rng.random((300, k)) < 0.3, truth[:, None], rng.integers(0, classes, (300, k))
    )
    voters = Voters(np.sort(rng.random((300, k))), targets, targets)
    voting, positive = Voting("classification", k, weighting, "mean"), 1 if classes == 2 else None
    outcome = decide(voters, voting)
    weights = rng.integers(0, 4, 300) * rng.random(300) if weighted else None
    predicted = Predicted.of(truth, voters, outcome, positive)
    score = Scorer(truth, weights, voting.task, positive).score(voting, predicted, thresholds=True)
    shares = np.column_stack([(outcome.shares * (targets == c)).sum(1) for c in range(classes)])
    return score, truth, outcome.predictions, shares, {"sample_weight": weights}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("k", "weighting"), [(1, "uniform"), (5, "uniform"), (9, "distance")])
@pytest.mark.parametrize("classes", [2, 4])
def test_scores_equal_scikit_learns(classes, k, weighting, weighted):
    score, truth, predictions, shares, by = scored(k, classes, k, weighting, weighted)
    expected = {
        "accuracy": metrics.accuracy_score(truth, predictions, **by),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, predictions, **by),
        "macro_f1": metrics.f1_score(truth, predictions, average="macro", **by),
        "log_loss": metrics.log_loss(truth, shares, **by),
    }
    if classes == 2:
        expected["auc"] = metrics.roc_auc_score(truth, shares[:, 1], **by)
        expected["average_precision"] = metrics.average_precision_score(truth, shares[:, 1], **by)
        assert min(k, MAX_THRESHOLDS - 5) <= len(score.thresholds) <= MAX_THRESHOLDS
    assert score.model_dump(exclude={"k", "weights", "thresholds"}) == pytest.approx(expected)
    for row in score.thresholds or []:
        flagged = shares[:, 1] >= row.threshold
        assert row.precision == pytest.approx(metrics.precision_score(truth, flagged, **by))
        assert row.recall == round(metrics.recall_score(truth, flagged, **by), 12)


def test_rows_of_one_class_have_no_auc_and_a_class_that_is_only_predicted_lowers_f1():
    score, truth, predictions, *_ = scored(0, 2, 3, "uniform", False, truth=np.zeros(300, int))
    assert (score.auc, score.average_precision, score.thresholds) == (None, None, None)
    assert score.macro_f1 == pytest.approx(metrics.f1_score(truth, predictions, average="macro"))
