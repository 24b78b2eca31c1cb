"""Several trained networks, side by side, as one stored map."""

import numpy as np

from vizinho.arrays import Floats, Singles
from vizinho.learn.network import Matrix, Network
from vizinho.learn.tune.inputs import LearnedInput
from vizinho.learn.tune.training import WIDTH, Layers
from vizinho.learn.tune.training_set import TrainingSet
from vizinho.learn.tuning import Tuning

# The coordinates are the principal components that hold this much of the variance. More would
# slow every search.
KEPT_VARIANCE, MAX_WIDTH = 0.999, 48
# A judgement: a new or rare category weighs this share of the usual distance between neighbours.
UNSEEN_SHARE = 0.3


def joined(
    rows: TrainingSet, inputs: list[LearnedInput], networks: list[tuple[Layers, Singles]]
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
        inputs=[one.input for one in inputs],
        table=Matrix.of(np.hstack([straight, *(table[:, WIDTH:] for table in tables)])),
        output=Matrix.of(np.vstack([output @ own for output, own in turned])),
    )
    columns = {one.input.column for one in inputs}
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
