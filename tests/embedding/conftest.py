import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.conftest import need
from vizinho.embedding import Embedder
from vizinho.errors import InvalidInputError
from vizinho.settings import Settings

DEFAULT = Settings.model_fields["embedding_model"].default


def downloaded(file):
    from huggingface_hub import try_to_load_from_cache

    return try_to_load_from_cache(DEFAULT, file)


@pytest.fixture(scope="session", autouse=True)
def model():
    """The real default model, which the first run downloads."""
    need(find_spec("onnxruntime"), "The `embed` extra")
    try:
        return Embedder(DEFAULT, threads=1).model()
    except InvalidInputError:
        need(downloaded("onnx/model.onnx"), DEFAULT)
        raise


@pytest.fixture
def model_folder(model, tmp_path):
    """The default model as a folder, to which a test may add files."""
    folder = tmp_path / "my-model"
    (folder / "onnx").mkdir(parents=True)
    shutil.copy(downloaded("tokenizer.json"), folder)
    weights = Path(downloaded("onnx/model.onnx"))
    (folder / "onnx" / "model.onnx").symlink_to(weights.resolve())
    return folder
