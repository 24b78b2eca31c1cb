import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.conftest import EMBEDDING_MODEL
from vizinho.embedding import Embedder
from vizinho.errors import InvalidInputError

WORDS = [
    "card",
    "lost",
    "my",
    "refund",
    "São",
    "Paulo",
    "銀行",
    "🙂",
    "why",
    "transfer",
    "12.50",
    "!",
]


def loaded(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    return Embedder(str(folder), threads=2).model()


def test_the_model_gives_the_similarities_that_its_makers_publish(model):
    """From the quickstart of Sentence Transformers, which runs the model on PyTorch."""
    vectors = model.embed(
        ["The weather is lovely today.", "It's so sunny outside!", "He drove to the stadium."]
    )
    expected = [[1, 0.6660, 0.1046], [0.6660, 1, 0.1411], [0.1046, 0.1411, 1]]
    np.testing.assert_allclose(vectors @ vectors.T, expected, atol=1e-4)


def test_a_vector_is_the_same_in_any_batch_and_on_any_number_of_threads(model, model_folder):
    chance = random.Random(0)
    texts = [" ".join(chance.choices(WORDS, k=chance.choice([0, 1, 2, 5, 9]))) for _ in range(90)]
    texts += [" ".join(chance.choices(WORDS, k=300)) for _ in range(3)]
    batches = []
    together = model.embed(texts, batches.append)
    assert max(batches) > 10
    alone = np.vstack([model.embed([text]) for text in texts])
    other = loaded(model_folder, {})
    assert together.tobytes() == alone.tobytes() == other.embed(texts[::-1])[::-1].tobytes()
    assert (other.identity.name, other.identity.digest) == ("my-model", model.identity.digest)


def test_a_quantized_model_gives_the_same_vectors_in_any_batch_too(model_folder):
    from huggingface_hub import snapshot_download

    name = "onnx/model_quantized.onnx"
    (model_folder / "onnx" / "model.onnx").unlink()
    shutil.copy(
        Path(snapshot_download(EMBEDDING_MODEL, allow_patterns=name), name),
        model_folder / "model.onnx",
    )
    quantized = loaded(model_folder, {})
    alone = np.vstack([quantized.embed([word]) for word in WORDS])
    assert quantized.embed(WORDS).tobytes() == alone.tobytes()


def test_a_text_counts_up_to_the_length_that_the_model_states(model, model_folder):
    short = loaded(model_folder, {"sentence_bert_config.json": {"max_seq_length": 6}})
    texts = ["one two three four", "one two three four five" + " six" * 10**6, "one two three"]
    whole, cut, less = short.embed(texts)
    assert whole.tolist() == cut.tolist() == model.embed(texts[:1])[0].tolist() != less.tolist()
    assert short.identity.digest != model.identity.digest


@pytest.mark.parametrize("config", [{"pooling_mode_cls_token": True}, {"pooling_mode": "cls"}])
def test_the_pooling_that_the_model_states_is_used(model, model_folder, config):
    from onnxruntime import InferenceSession

    first_token = loaded(model_folder, {"1_Pooling/config.json": config})
    ids = np.array([[101, 7592, 102]])  # [CLS] hello [SEP]
    given = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
    state = InferenceSession(model_folder / "onnx" / "model.onnx").run(None, given)[0][0, 0]
    expected = state / np.linalg.norm(state)
    np.testing.assert_allclose(first_token.embed(["hello"])[0], expected, atol=1e-6)
    assert first_token.identity.digest != model.identity.digest


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"1_Pooling/config.json": {"pooling_mode_max_tokens": True}}, "only mean and cls"),
        ({"modules.json": [{"type": "sentence_transformers.models.Dense"}]}, "Dense layer"),
        ({"tokenizer.json": {}}, "cannot be fetched or read"),
    ],
)
def test_a_model_that_cannot_be_run_as_it_was_made_is_refused(model_folder, files, reason):
    with pytest.raises(InvalidInputError, match=f"`embedding_model`.*{reason}"):
        loaded(model_folder, files)
