import signal

import pytest

from tests.conftest import HOUSES
from vizinho.cli import main


@pytest.fixture
def vizinho(server, api, monkeypatch, capsys):
    """Run a command in this process, and return what it printed."""
    monkeypatch.setenv("VIZINHO_URL", server.url)
    monkeypatch.delenv("VIZINHO_API_KEY", raising=False)

    def run(*words):
        main([str(word) for word in words])
        return capsys.readouterr().out

    on_sigterm = signal.getsignal(signal.SIGTERM)
    yield run
    signal.signal(signal.SIGTERM, on_sigterm)


@pytest.fixture
def houses(vizinho):
    vizinho("upload", "houses", HOUSES, "--target", "-1")
    return HOUSES
