"""A distance from several networks side by side, each trained without one fold's rows."""

from collections.abc import Iterator
from itertools import cycle, islice

import numpy as np

from vizinho.arrays import Floats, Ints, Mask, Singles
from vizinho.learn.network import InputReader, Matrix, Network
from vizinho.learn.scores import classes_of, normalised_weights
from vizinho.learn.tune.inputs import Encoding, choose_inputs
from vizinho.learn.tune.losses import spread_of
from vizinho.learn.tune.soft_vote import Labels, vote_losses
from vizinho.learn.tune.time_budget import TimeBudget
from vizinho.learn.tune.training import HIDDEN, WIDTH, Layers, Trainer
from vizinho.learn.tune.training_set import Candidate, Fold, TrainingSet
from vizinho.learn.tuning import Tuning, term_dimensions, term_values

# More networks gain ever less, and each adds to a prediction's time and to what is stored. These
# many weights take 1.6 MB.
MAX_NETWORKS, MAX_WEIGHTS = 6, 600_000
# No network gets more than its part of the time, as if there were this many.
WANTED_NETWORKS = 3
MAX_STEPS = 2_000
# Training stops once it has gone on half as long again, and this many steps, with no gain.
PATIENCE = 40
# The rows that vote, and those that are predicted, when training is checked.
CHECK_VOTERS, CHECK_QUERIES = 3_000, 2_000
# The coordinates are the principal components that hold this much of the variance.
KEPT_VARIANCE, MAX_WIDTH = 0.999, 48
# A number this little correlated with its own rank has outliers that would drown the other rows.
SKEWED = 0.95
# A new or rare category lies this share of the usual distance between neighbours from all others.
UNSEEN_SHARE = 0.3


def learn_ensemble(rows: TrainingSet, budget: TimeBudget) -> Iterator[Candidate]:
    budget.announce("learning a distance")
    dimensions = term_dimensions(rows.encoder, rows.metric)
    values = term_values(rows.encoded, rows.encoder, rows.metric)
    encodings = choose_inputs(values, rows.encoder, dimensions, rows.missing)
    if not encodings or not len(rows.folds[0].train):
        return
    entries = InputReader([one.input for one in encodings], rows.encoder, dimensions).read(values)
    labels, classify = _labels(rows)
    size = sum(one.input.vectors for one in encodings) * HIDDEN
    count = int(np.clip(MAX_WEIGHTS // size, 1, MAX_NETWORKS))

    networks: list[tuple[Layers, Singles]] = []
    shown, longest, each = (
        rows.folds[0].train[:CHECK_VOTERS],
        0.0,
        budget.left / min(count, WANTED_NETWORKS),
    )
    for seed, fold in enumerate(islice(cycle(rows.folds), count)):
        # A network that is cut short would make the others worse.
        if networks and budget.left < 0.6 * longest:
            break
        own = budget.part(each, (seed / count, (seed + 1) / count))
        trainer = Trainer(encodings, entries, labels, classify, fold.train, seed)
        layers = _train(trainer, fold, labels, classify, own)
        networks.append((layers, trainer.coordinates(layers, shown)))
        longest = max(longest, own.used)
    by_fold = [_tuning(rows, encodings, [one]) for one in networks[: len(rows.validated_folds)]]
    whole = _tuning(rows, encodings, networks)
    yield Candidate(whole, [whole] if len(rows.folds) == 1 else by_fold)


def _labels(rows: TrainingSet) -> tuple[Labels, Mask]:
    """Return the labels, and which of their targets are classes. A skewed number comes twice."""
    targets: list[tuple[Floats | Ints, bool]] = []
    for task, values, _ in rows.targets:
        codes = classes_of(values)[1]
        if task == "classification":
            targets.append((codes, True))
            continue
        ranks = np.sort(codes).searchsorted(codes)
        plain, ranked = ((one - one.mean()) / spread_of(one) for one in (values, ranks))
        targets += [(plain, False), (ranked, False)][: 1 + (np.mean(plain * ranked) < SKEWED)]
    # The vote is shared, so with several targets it cannot follow each one's class weights.
    weights = normalised_weights(rows.weights, rows.size) * rows.size
    weights = rows.says(rows.targets[0]) if len(rows.targets) == 1 else weights
    times = np.zeros(rows.size) if rows.times is None else rows.times
    deadlines = times + 1 if rows.times is None else times
    numbers, classify = zip(*targets, strict=True)
    labels = Labels(
        np.array(numbers, np.float32),
        weights.clip(1e-6).astype(np.float32),
        *(keys.astype(np.int32) for keys in (rows.groups, times, deadlines)),
    )
    return labels, np.array(classify)


def _train(
    trainer: Trainer, fold: Fold, labels: Labels, classify: Mask, budget: TimeBudget
) -> Layers:
    """Return the network from the step at which it predicted the validation rows best."""
    queries, voters = fold.validation[:CHECK_QUERIES], fold.train[:CHECK_VOTERS]
    asking, voting, places = labels.take(queries), labels.take(voters), np.append(queries, voters)
    least, best_step, best = np.inf, 0, trainer.averaged()
    while trainer.steps < min(MAX_STEPS, 1.5 * best_step + PATIENCE):
        for _ in range(max(5, trainer.steps // 6)):
            budget.announce("learning a distance", min(1, max(trainer.steps / MAX_STEPS, 0)))
            trainer.step()
            if not budget.left:
                break
        layers = trainer.averaged()
        points = np.split(trainer.coordinates(layers, places), [len(queries)])
        losses, _ = vote_losses(
            points[0], points[1], asking, voting, classify, np.ones(len(classify), np.float32)
        )
        if (loss := np.log(losses + 1e-6).mean()) < least:
            least, best_step, best = loss, trainer.steps, layers
        if not budget.left:
            break
    return best


def _tuning(
    rows: TrainingSet, encodings: list[Encoding], networks: list[tuple[Layers, Singles]]
) -> Tuning:
    """Join the networks, each given with some rows' coordinates, in their principal components."""
    points = np.hstack([points for _, points in networks], dtype=np.float64) / len(networks) ** 0.5
    points -= points.mean(axis=0)
    variances, axes = (part[..., ::-1] for part in np.linalg.eigh(points.T @ points / len(points)))
    width = min(MAX_WIDTH, 1 + np.cumsum(variances).searchsorted(KEPT_VARIANCE * variances.sum()))
    axes = axes[:, :width] / len(networks) ** 0.5
    tables, outputs = zip(*(layers for layers, _ in networks), strict=True)
    straight = np.hstack([table[:, :WIDTH] for table in tables]) @ axes
    turned = zip(outputs, np.split(axes, len(networks)), strict=True)
    network = Network(
        inputs=[one.input for one in encodings],
        table=Matrix.of(np.hstack([straight, *(table[:, WIDTH:] for table in tables)])),
        output=Matrix.of(np.vstack([output @ own for output, own in turned])),
    )
    columns = {one.input.column for one in encodings}
    categories = [
        name
        for name in rows.encoder.category_fits
        if name in {*columns, *rows.encoder.sparse_columns}
    ]
    return Tuning(
        replaces=rows.metric,
        width=int(width),
        network=network,
        unseen=dict.fromkeys(categories, float(f"{UNSEEN_SHARE * _usual_distance(points):.3g}")),
        typical=float(f"{np.sqrt(variances.sum() / len(columns)):.3g}"),
    )


def _usual_distance(points: Floats) -> float:
    """Return the median distance from a row to the nearest one that lies elsewhere."""
    lengths = np.einsum("ij,ij->i", points, points)
    squares = lengths[:200, None] + lengths - 2 * points[:200] @ points.T
    nearest = np.where(squares > 1e-9 * lengths.max(), squares, lengths.max()).min(axis=1)
    return float(np.sqrt(np.median(nearest)))
