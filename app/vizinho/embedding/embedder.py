"""The server's one embedding model, loaded when a request first needs it."""

import logging
import os
import threading
import time
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from vizinho.arrays import Singles
from vizinho.errors import ConflictError, InvalidInputError
from vizinho.formats.names import listed
from vizinho.models.learning import Progress
from vizinho.progress import report_progress
from vizinho.tables import Schema
from vizinho.tables.column import ModelIdentity

if TYPE_CHECKING:
    from vizinho.embedding.sentence_model import SentenceModel

# Rows get their vectors this many at a time: 6 MiB with the default model.
ROWS_AT_ONCE = 4096
# What the default model embeds in about a quarter of a second, on one core.
_QUICK_TOKENS = 1024
# A failure stands this long, so that requests do not each wait for a hub that is out of reach.
_RETRY_SECONDS = 10
_LIBRARIES = ("onnxruntime", "tokenizers", "huggingface_hub")
# The libraries read these as they are imported.
_QUIET = ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY", "HF_HUB_DISABLE_PROGRESS_BARS")
_WITHOUT_MODEL = "To compare by spelling alone, name the column in `text` instead."

log = logging.getLogger(__name__)


class Embedder:
    """Only `is_quick` may be called on the event loop, or under a lock."""

    def __init__(self, source: str, threads: int) -> None:
        self._source, self._threads = source, threads
        self._model: SentenceModel | None = None
        self._failure, self._retry_at = "", 0.0
        self._loading = threading.Lock()

    def model(self) -> "SentenceModel":
        with self._loading:
            if self._model is None and time.monotonic() >= self._retry_at:
                self._load()
        if self._model is None:
            raise InvalidInputError(self._failure)
        return self._model

    def model_for(self, table: Schema) -> "SentenceModel":
        """Return the model, if it is the one that made a table's stored vectors."""
        model, stored = self.model(), table.embedding_model
        if stored and stored.digest != model.identity.digest:
            names = listed([column.name for column in table.embedded])
            raise ConflictError(
                f"The dataset was embedded by {_named(stored)}, but this server's "
                f"`embedding_model` is {_named(model.identity)}, and their vectors cannot be "
                f"compared. Set it back, or embed again by a PATCH with {names} in `embed`."
            )
        return model

    def is_quick(self, table: Schema, rows: int) -> bool:
        """Tell whether this many rows are soon embedded, however long their texts."""
        if not table.embedded:
            return True
        texts = rows * len(table.embedded)
        return bool(self._model and (rows == 1 or texts * self._model.max_tokens <= _QUICK_TOKENS))

    def vectors(self, table: Schema, texts: Sequence[str | None]) -> Singles:
        """Embed each distinct text once. A missing text counts as an empty one."""
        places: dict[str, int] = {}
        rows = [places.setdefault(text or "", len(places)) for text in texts]
        return self.model_for(table).embed(list(places))[rows]

    def with_vectors(self, table: Schema, rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
        """Yield typed rows a slice at a time, each with the vectors of its embedded columns."""
        if not table.embedded:
            yield rows
            return
        for piece in rows.iter_slices(ROWS_AT_ONCE):
            yield piece.hstack(
                [
                    pl.Series(column.vectors_key, self.vectors(table, piece[column.name].to_list()))
                    for column in table.embedded
                ]
            )

    def _load(self) -> None:
        if not all(map(find_spec, _LIBRARIES)):
            raise InvalidInputError(
                f"`embed` needs vizinho's `embed` extra on the server. {_WITHOUT_MODEL}"
            )
        report_progress(Progress(fraction=0, stage="Loading the embedding model"))
        os.environ.update(dict.fromkeys(_QUIET, "1"))
        try:
            from vizinho.embedding.sentence_model import SentenceModel

            self._model = SentenceModel(self._source, self._threads)
        except Exception as error:  # The three libraries share no base class.
            log.error("Cannot load the embedding model %s: %r", self._source, error)
            # Another's message may have paths and addresses that a caller should not see.
            is_ours = isinstance(error, InvalidInputError)
            reason = error if is_ours else "it cannot be fetched or read, as the server's log tells"
            self._failure = (
                f"`embed` needs {Path(self._source).name}, the server's `embedding_model`, but "
                f"{reason}. That setting takes a hub name or a folder. {_WITHOUT_MODEL}"
            )
            self._retry_at = time.monotonic() + _RETRY_SECONDS


def _named(model: ModelIdentity) -> str:
    return f"{model.name} ({model.digest[:8]})"
