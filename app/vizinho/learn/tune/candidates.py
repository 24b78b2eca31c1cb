"""The candidate distances, trained with work sized to the time there is."""

from collections.abc import Iterator

import numpy as np

from vizinho.encoding import Encoder
from vizinho.learn.dataset import Sample
from vizinho.learn.scores import normalised_weights
from vizinho.learn.tune.basis import MAX_RAMPS, MAX_RAMPS_EACH, Basis
from vizinho.learn.tune.coordinates import initial_coordinates
from vizinho.learn.tune.effects import fit_effects, outputs_of
from vizinho.learn.tune.nca import NEIGHBOURS, TrainingSet, learn_mixing, learn_weights
from vizinho.learn.tune.time_budget import TimeBudget
from vizinho.learn.tuning import Tuning, term_dimensions
from vizinho.search import Metric, split_keys
from vizinho.vocabulary import Task

# The sizes below take about this long on one core; with less time they shrink in proportion.
FULL_SECONDS = 6.0
MAX_ROWS, MAX_CELLS = 20_000, 6_000_000
MAX_TERMS = 1_200
MAX_DIFFERENCES = 20_000_000
WEIGHING_QUERIES, MIXING_QUERIES = 3_000, 8_000
# Mixing learns width² numbers, which a wider table has neither the rows nor the time for.
MAX_MIXING_WIDTH = 64


def learn_distances(
    rows: Sample, encoder: Encoder, metric: Metric, task: Task, budget: TimeBudget
) -> Iterator[Tuning]:
    """Yield a distance that weighs coordinates, then, if it is feasible, one that mixes them."""
    budget.announce("fitting each column's effect")
    effort = min(1.0, budget.seconds / FULL_SECONDS)
    terms = encoder.width + min(MAX_RAMPS, MAX_RAMPS_EACH * encoder.width)
    limit = max(100, int(effort * min(MAX_ROWS, MAX_CELLS / terms)))
    # In random order, so that the first rows are a fair sample.
    rows = rows.take(np.random.default_rng(0).permutation(rows.size)[:limit])
    weights = (normalised_weights(rows.weights, rows.size) * rows.size).clip(1e-6)

    classify = task == "classification"
    outputs = outputs_of(rows.targets, classify)
    entries = len(encoder.sparse_columns)
    vectors, keys = split_keys(rows.encoded, entries)
    vectors = metric.transform(vectors)
    basis = Basis(vectors, term_dimensions(encoder, metric))
    effects = fit_effects(basis, outputs, weights, max(50, int(MAX_TERMS * effort**0.4)))
    loadings, self_influence, groups = initial_coordinates(basis, effects)

    points = np.ascontiguousarray(loadings.project(basis.values), np.float32)
    # A query must not be placed by its own target, or the effects would look better than they are.
    queries = points.copy()
    queries[:, basis.width :] -= self_influence
    targets = rows.targets if classify else outputs[:, 0].astype(np.float32)
    rare = vectors[:, basis.width - entries :].astype(np.float32)
    train = TrainingSet(points, queries, rare, keys, targets, weights.astype(np.float32), classify)
    width = points.shape[1]
    mixable = 1 < width <= MAX_MIXING_WIDTH

    count = max(50, int(effort * min(WEIGHING_QUERIES, MAX_DIFFERENCES / NEIGHBOURS / width)))
    weighing = budget.part(budget.left * (0.5 if mixable else 0.9), (0.2, 0.6))
    groups = np.concatenate([groups, groups[basis.width - entries : basis.width]])
    learned = learn_weights(train._replace(queries=queries[:count]), groups, weighing)
    factors, rare_factors = np.split(learned, [width])
    rare_weights = dict(zip(encoder.sparse_columns, rare_factors.tolist(), strict=True))
    loadings = loadings.scaled(factors)
    yield basis.tuning(loadings, rare_weights, metric)

    if mixable and budget.left:
        count = max(50, int(effort * MIXING_QUERIES))
        train = train._replace(
            points=points * factors, queries=queries[:count] * factors, rare=rare * rare_factors
        )
        mixing = learn_mixing(train, budget.part(budget.left * 0.9, (0.6, 1.0)))
        yield basis.tuning(loadings.mixed(mixing), rare_weights, metric)
