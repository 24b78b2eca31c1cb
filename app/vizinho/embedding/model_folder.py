"""A model's files, laid out as Sentence Transformers saves them with ONNX weights."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from huggingface_hub.errors import LocalEntryNotFoundError

from vizinho.errors import InvalidInputError

_WEIGHTS, _TOKENIZER = "onnx/model.onnx", "tokenizer.json"
_MODULES, _POOLING, _LENGTH = "modules.json", "1_Pooling/config.json", "sentence_bert_config.json"
# Data only: nothing that is downloaded is run as code. Large weights have a `model.onnx_data`.
_FILES = [f"{_WEIGHTS}*", _TOKENIZER, _MODULES, _POOLING, _LENGTH]
_POOLING_FLAGS = {"pooling_mode_cls_token": "cls", "pooling_mode_mean_tokens": "mean"}
# BERT's positions, for a model that states no length.
_DEFAULT_TOKENS = 512


class ModelFolder:
    def __init__(self, source: str) -> None:
        """Open a folder, or else the hub's model of that name."""
        path = Path(source).expanduser()
        self.name, self._path = (
            (path.resolve().name, path) if path.is_dir() else (source, _downloaded(source))
        )
        # Optimum's exporter leaves the weights beside the tokenizer.
        self.weights, self.tokenizer = self._find(_WEIGHTS, "model.onnx"), self._find(_TOKENIZER)
        self.pooling, self.max_tokens = self._pooling(), self._max_tokens()

    def digest(self) -> str:
        """Return a hash of all that decides a text's vector."""
        whole = hashlib.sha256(f"{self.pooling} {self.max_tokens}".encode())
        for path in (self.tokenizer, *sorted(self.weights.parent.glob("model.onnx*"))):
            with path.open("rb") as file:
                whole.update(hashlib.file_digest(file, "sha256").digest())
        return whole.hexdigest()

    def _pooling(self) -> str:
        steps = {module["type"].rpartition(".")[2] for module in self._read(_MODULES)}
        if others := steps - {"Transformer", "Pooling", "Normalize"}:
            raise InvalidInputError(f"its {min(others)} layer is not supported")
        config = self._read(_POOLING)
        flags = [key for key in config if key.startswith("pooling_mode_") and config[key]]
        mode = config.get("pooling_mode") or "+".join(_POOLING_FLAGS.get(f, f) for f in flags)
        if mode not in ("", "mean", "cls"):
            raise InvalidInputError(f"it pools by {mode}, and only mean and cls are supported")
        return mode or "mean"

    def _max_tokens(self) -> int:
        truncation = self._read(_TOKENIZER).get("truncation") or {}
        stated = self._read(_LENGTH).get("max_seq_length") or truncation.get("max_length")
        return int(stated or _DEFAULT_TOKENS)

    def _find(self, *names: str) -> Path:
        for name in names:
            if (path := self._path / name).is_file():
                return path
        raise InvalidInputError(f"it has no {names[0]}")

    def _read(self, name: str) -> Any:
        path = self._path / name
        return json.loads(path.read_bytes()) if path.is_file() else {}


def _downloaded(name: str) -> Path:
    # The copy at hand comes first: a newer one would not match the vectors that are stored.
    with suppress(LocalEntryNotFoundError):
        return Path(snapshot_download(name, allow_patterns=_FILES, local_files_only=True))
    return Path(snapshot_download(name, allow_patterns=_FILES))
