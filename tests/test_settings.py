import re
import tomllib

import pytest

from tests.conftest import ROOT
from vizinho.errors import InvalidInputError
from vizinho.settings import Settings, load_settings


def test_a_flag_beats_a_variable_which_beats_the_file(tmp_path, monkeypatch):
    config = tmp_path / "vizinho.toml"
    config.write_text("port = 1\nworkers = 1\nthreads = 1\n")
    monkeypatch.setenv("VIZINHO_PORT", "2")
    monkeypatch.setenv("VIZINHO_WORKERS", "2")
    settings = load_settings(config, port=3, workers=None)
    assert (settings.port, settings.workers, settings.threads) == (3, 2, 1)


def test_a_bad_setting_is_named_but_its_value_is_not(tmp_path):
    config = tmp_path / "vizinho.toml"
    config.write_text('api_kye = "secret"\n')
    with pytest.raises(InvalidInputError, match="api_kye") as error:
        load_settings(config)
    assert "secret" not in str(error.value)


def test_the_example_file_has_every_setting_at_its_default():
    text = (ROOT / "config" / "vizinho.example.toml").read_text()
    example = tomllib.loads(re.sub(r"(?m)^#(?=\w)", "", text))
    assert example.keys() == Settings.model_fields.keys()
    shown = Settings(**example)
    for name, field in Settings.model_fields.items():
        if field.default not in (None, []) and not field.default_factory:
            assert getattr(shown, name) == field.default
