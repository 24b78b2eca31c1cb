"""A command's time goes to imports, not to the server, so it skips what it will not use."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lean_imports() -> Iterator[None]:
    gc.disable()
    # httpx would load its own command line, with click, rich and pygments; None marks it absent.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    from vizinho.models.options import ResponseModel, Strict

    # Each model is then built on first use, and a command uses one or two.
    ResponseModel.model_config["defer_build"] = Strict.model_config["defer_build"] = True
    try:
        yield
    finally:
        # Otherwise the collector walks the libraries' objects now and then, and again at exit.
        gc.freeze()
        gc.enable()
