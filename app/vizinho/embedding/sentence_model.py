"""A sentence model on ONNX Runtime. A text gets the same vector whatever comes with it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import numpy as np
from onnxruntime import InferenceSession, SessionOptions
from tokenizers import Tokenizer, Truncation

from vizinho.arrays import Ints, Singles
from vizinho.cancellation import stop_if_abandoned
from vizinho.embedding.model_folder import ModelFolder
from vizinho.tables.column import ModelIdentity

# Measured on all-MiniLM-L6-v2: 1.4 times as fast as one short text at a time; more gains nothing.
_BATCH_TOKENS = 512
# Judgements. Among this many texts most lengths fill a batch, and their tokens take a few MB.
_GROUPED_TEXTS = 4096
# Ten times a usual token, so that cutting a text before it is tokenized changes nothing.
_CHARACTERS_A_TOKEN = 50
# Of one length in any tokenizer, so that they share a batch.
_PROBES = ("a b c", "x y z", "1 2 3", "e a o")


class SentenceModel:
    def __init__(self, source: str, threads: int) -> None:
        folder = ModelFolder(source)
        self.max_tokens, self._pooling = folder.max_tokens, folder.pooling
        tokenizer = Tokenizer.from_file(str(folder.tokenizer))
        tokenizer.padding, tokenizer.truncation = None, Truncation(self.max_tokens)
        self._tokenizer = tokenizer.compile()
        options = SessionOptions()
        options.intra_op_num_threads = threads
        # Spinning threads would take the cores from the search that follows.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = InferenceSession(folder.weights, options, ["CPUExecutionProvider"])
        self._inputs = [given.name for given in self._session.get_inputs()]
        self._outputs = [self._session.get_outputs()[0].name]

        alone = np.vstack([self._run(np.array([self._tokens(text)])) for text in _PROBES])
        self.identity = ModelIdentity(name=folder.name, digest=folder.digest(), size=alone.shape[1])
        self._batch_tokens = _BATCH_TOKENS
        # A quantized model scales its numbers by the whole batch, so it gets one text at a time.
        if not np.array_equal(self.embed(_PROBES), alone):
            self._batch_tokens = 1

    def embed(self, texts: Sequence[str], count: Callable[[int], None] = lambda _: None) -> Singles:
        """Return a unit vector for each text. `count` is told how many each batch has done."""
        vectors = np.empty((len(texts), self.identity.size), np.float32)
        for rows, tokens in self._batches(texts):
            stop_if_abandoned()
            vectors[rows] = self._run(tokens)
            count(len(rows))
        return vectors

    def _tokens(self, text: str) -> list[int]:
        return self._tokenizer.encode(text[: self.max_tokens * _CHARACTERS_A_TOKEN]).ids

    def _batches(self, texts: Sequence[str]) -> Iterator[tuple[list[int], Ints]]:
        """Batch only texts of equal length, since padding changes how sums are rounded."""
        for start in range(0, len(texts), _GROUPED_TEXTS):
            by_length = defaultdict(list)
            for row, text in enumerate(texts[start : start + _GROUPED_TEXTS], start):
                tokens = np.array(self._tokens(text), np.int64)
                by_length[len(tokens)].append((row, tokens))
            for length, group in by_length.items():
                step = max(1, self._batch_tokens // length)
                for first in range(0, len(group), step):
                    rows, batch = zip(*group[first : first + step], strict=True)
                    yield list(rows), np.stack(batch)

    def _run(self, tokens: Ints) -> Singles:
        given = {
            "input_ids": tokens,
            "attention_mask": np.ones_like(tokens),
            "token_type_ids": np.zeros_like(tokens),
        }
        (states,) = self._session.run(self._outputs, {name: given[name] for name in self._inputs})
        pooled: Singles = states[:, 0] if self._pooling == "cls" else states.mean(axis=1)
        pooled /= np.linalg.norm(pooled, axis=1, keepdims=True)
        return pooled
