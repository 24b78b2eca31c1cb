import shutil
from pathlib import Path

import pytest

from tests.conftest import downloaded


@pytest.fixture(autouse=True)
def model(embedding_model):
    return embedding_model


@pytest.fixture
def model_folder(model, tmp_path):
    """The default model as a folder, to which a test may add files."""
    folder = tmp_path / "my-model"
    (folder / "onnx").mkdir(parents=True)
    shutil.copy(downloaded("tokenizer.json"), folder)
    weights = Path(downloaded("onnx/model.onnx"))
    (folder / "onnx" / "model.onnx").symlink_to(weights.resolve())
    return folder
