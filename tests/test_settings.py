import re
import tomllib

import pytest

from tests.conftest import ROOT
from vizinho.errors import InvalidInputError
from vizinho.settings import Settings, load_settings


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
