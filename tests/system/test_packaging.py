"""What the compose file and the optional extras promise."""

import subprocess
import sys
from pathlib import Path

import yaml

from vizinho.settings import Settings

SERVICES = yaml.safe_load((Path(__file__).parents[2] / "docker-compose.yml").read_text())[
    "services"
]

WITHOUT_EXTRAS = """
import sys
sys.modules.update(ray=None, psycopg=None)
import pytest, vizinho.server
from vizinho.catalog.cluster.cluster import check_ray
from vizinho.errors import InvalidInputError
from vizinho.settings import Settings
from vizinho.storage import Store

with pytest.raises(InvalidInputError, match="`ray` extra"):
    check_ray(Settings(ray_address="127.0.0.1:6379"))
with pytest.raises(InvalidInputError, match="`postgres` extra"):
    Store("postgresql://127.0.0.1/db")
"""


def test_compose_publishes_on_loopback_only():
    ports = [port for service in SERVICES.values() for port in service.get("ports", [])]
    assert {port.split(":")[0] for port in ports} == {"127.0.0.1"}


def test_compose_names_only_settings_that_exist():
    settings = {f"VIZINHO_{name.upper()}" for name in Settings.model_fields}
    assert SERVICES["replica-1"]["environment"].keys() - settings == {"PGPASSWORD"}


def test_the_extras_are_optional_and_their_absence_is_explained():
    subprocess.run([sys.executable, "-c", WITHOUT_EXTRAS], check=True)
