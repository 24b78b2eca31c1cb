"""Texts and long vectors stay whole beside a learned distance."""

from string import ascii_lowercase

import numpy as np
import polars as pl

from vizinho.encoding import Encoder
from vizinho.learn import Tuning
from vizinho.learn.tuning import kept_places
from vizinho.search import Metric
from vizinho.tables import Schema
from vizinho.tables.column import ModelIdentity

WORDS = ["".join(word) for word in np.random.default_rng(0).choice([*ascii_lowercase], (52, 5))]


def messages(rows, seed):
    """Each has two of its topic's four words, and three that may be any topic's."""
    rng = np.random.default_rng(seed)
    topics = rng.integers(10, size=rows)
    texts = [
        " ".join([*rng.choice(WORDS[4 * topic : 4 * topic + 4], 2), *rng.choice(WORDS, 3)])
        for topic in topics
    ]
    labels = [f"topic {topic}" for topic in topics]
    return pl.DataFrame({"message": texts, "noise": rng.normal(size=rows), "y": labels})


def test_a_kept_column_adds_its_own_distances_times_its_weight(stored):
    dataset = stored(messages(20, seed=0), "classification", text=["message"])
    tuning = Tuning(replaces=Metric(), width=0, kept={"message": 3.0}, typical=1e-9)
    encoded, mapped = dataset.all.encoded, tuning.bind(dataset.encoder)(dataset.all.encoded)
    own = encoded[:, [one.column == "message" for one in dataset.encoder.dimensions]]
    apart = [np.linalg.norm(rows[1:] - rows[0], axis=1) for rows in (mapped, own)]
    np.testing.assert_allclose(apart[0], 3 * apart[1], rtol=1e-6)


def test_texts_of_several_classes_get_kriging_with_the_text_kept(stored):
    dataset = stored(messages(160, seed=1), "classification", text=["message"])
    after = dataset.with_tuning(result := dataset.tune())
    assert (result.voting.weights, list(result.tuning.kept)) == ("kriging", ["message"])
    fresh = messages(600, seed=2)
    right = [one.predict(fresh)[1].predictions == one.targets(fresh) for one in (dataset, after)]
    assert right[1].mean() > right[0].mean() + 0.03


def test_an_embedded_text_may_keep_the_model_s_vector_alone(stored):
    plain = stored(messages(20, seed=0), "classification", text=["message"])
    message, *others = plain.snapshot.table.stored
    message = message.changed(embedded_by=ModelIdentity(name="model", digest="0", size=7))
    schema = Schema.model_validate(
        plain.snapshot.table.model_dump() | {"stored": [message, *others]}
    )
    vectors = np.random.default_rng(0).normal(size=(20, 7)).astype(np.float32)
    rows = plain.frame.with_columns(pl.Series(message.vectors_key, vectors))
    encoder = Encoder.fit(schema, rows, None, "euclidean")
    kept = encoder.encode(rows)[:, kept_places(encoder, ["message"], meaning_only=True)]
    np.testing.assert_allclose(kept / kept[0, 0], vectors / vectors[0, 0], rtol=1e-5)
