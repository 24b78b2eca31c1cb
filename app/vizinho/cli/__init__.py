"""The `vizinho` command. Each part is imported only by the commands that need it."""

import gc
import io
import os
import signal
import sys
from typing import Any

from vizinho.cli import local
from vizinho.cli.arguments import LOCAL_COMMANDS, parse
from vizinho.cli.escaping import printable
from vizinho.errors import VizinhoError


def main(argv: list[str] | None = None) -> None:
    flags = parse(argv)
    try:
        if flags["command"] in LOCAL_COMMANDS:
            getattr(local, flags.pop("command"))(**flags)
        else:
            _run_remote(flags)
    except BrokenPipeError:
        # `head` has seen enough. Python would fail again as it flushes on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(128 + signal.SIGPIPE)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except VizinhoError as error:
        sys.exit(f"vizinho: {printable(error.detail)}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"vizinho: {printable(place)}{error.strerror or error}.")


def _run_remote(flags: dict[str, Any]) -> None:
    # Most of a command's time is imports, whose objects the collector would walk to no purpose.
    gc.disable()
    from vizinho.cli import remote

    gc.freeze()
    gc.enable()
    # Unwinding, where SIGTERM would just stop, removes a file that is half written.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    remote.run(**flags)
    sys.stdout.flush()
