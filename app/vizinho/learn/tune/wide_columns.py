"""A distance that keeps texts and long vectors whole, beside a network's few coordinates.

The network finds what parts the classes, and the whole column still tells which rows say the same
thing. On Banking77's training file the two together beat either alone, by 1 point of accuracy for
hashed characters and by 0.2 with a sentence model. Whitening within classes gained nothing there.
"""

import math
from collections.abc import Iterator

import numpy as np

from vizinho.learn.tune.training_set import Candidate, TrainingSet
from vizinho.learn.tuning import Tuning, kept_places, term_values
from vizinho.predict import Voting

# Twice as many positions as a network has coordinates. A shorter vector fits into those.
MIN_VECTOR_SIZE = 96
# The spread of the network's coordinates, as a multiple of the wide columns'. Anything from 0.35
# to 1.4 did about as well; the most did best where the network also had other columns to carry.
SPREAD_ALONE, SPREAD_WITH_OTHERS = 0.7, 1.4
SPREAD_ROWS = 300
# Beside a model's vector, the characters cost 0.5 points with 770 rows, and gained 0.3 with 7,500.
MIN_ROWS_FOR_CHARACTERS = 2_500
# With a length scale that follows each query, these did as well as any on that file.
TEXT_VOTING = Voting("classification", 48, "kriging", "mean", nugget=0.1)


def with_wide_columns(rows: TrainingSet, learned: Candidate) -> Iterator[Candidate]:
    """Yield the learned distance with the wide columns added, if there are any."""
    encoder = rows.encoder
    features = encoder.table.features
    wide = [one.name for one in features if one.kind == "text" or one.size >= MIN_VECTOR_SIZE]
    meaning_only = rows.size < MIN_ROWS_FOR_CHARACTERS
    if not (places := kept_places(encoder, wide, meaning_only)):
        return
    some = rows.encoded[rows.folds[0].train[:SPREAD_ROWS]]
    if not (variance := term_values(some, encoder, rows.metric)[:, places].var(axis=0).sum()):
        return
    spread = SPREAD_ALONE if len(wide) == len(features) else SPREAD_WITH_OTHERS

    def widened(tuning: Tuning | None) -> Tuning:
        assert tuning
        coordinates = tuning.bind(encoder)(some)[:, : tuning.width]
        weight = math.sqrt(np.var(coordinates, axis=0).sum() / variance) / spread
        kept = dict.fromkeys(wide, weight or 1.0)
        return tuning.model_copy(update={"kept": kept, "meaning_only": meaning_only})

    yield Candidate(widened(learned.tuning), [widened(one) for one in learned.by_fold])


def classifies_texts(rows: TrainingSet) -> bool:
    """Tell whether texts that count are to be sorted into more than two classes.

    Kriging gets the most of those right, but log-loss would not choose it: each class that is cut
    to a share of zero is a certainty, and costs more when wrong than many right answers gain.
    """
    return any(fit.weight >= 1 for fit in rows.encoder.text_fits.values()) and all(
        task == "classification" and len(np.unique(values)) > 2 for task, values, _ in rows.targets
    )
