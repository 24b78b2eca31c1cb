"""The commands that work on this machine, not through a server."""

import gc
from typing import Any


def serve(**flags: Any) -> None:
    from vizinho.settings import load_settings

    settings = load_settings(**flags)
    # Imported last, so that a mistake in the settings is told without the wait.
    # Collecting while the libraries load frees nothing. The server turns it on again.
    gc.disable()
    from vizinho import server

    server.serve(settings)


def copy(source: str, target: str) -> None:
    from vizinho.storage import copy_datasets

    for name in copy_datasets(source, target):
        print(f"Copied {name}")
