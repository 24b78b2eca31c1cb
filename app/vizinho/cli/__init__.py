"""The `vizinho` command. Each part is imported only by the commands that need it."""

import gc
import io
import os
import signal
import sys
from typing import Any

from vizinho.cli.arguments import LOCAL_COMMANDS, parse
from vizinho.cli.terminal import printable
from vizinho.errors import VizinhoError

# The server needs POSIX files and signals, and its libraries have wheels for these.
SERVER_PLATFORMS = ("linux", "darwin")
# What a shell reports for SIGPIPE, which Windows does not have.
BROKEN_PIPE_STATUS = 128 + 13


def main(argv: list[str] | None = None) -> None:
    flags = parse(argv)
    command = flags.pop("command")
    try:
        if command in LOCAL_COMMANDS and sys.platform not in SERVER_PLATFORMS:
            sys.exit(f"vizinho: `{command}` runs on Linux and macOS only. Use a container or WSL.")
        if command == "serve":
            _serve(**flags)
        elif command == "copy":
            _copy(**flags)
        else:
            _run_remote(command, flags)
    except BrokenPipeError:
        # `head` has seen enough. Python would fail again as it flushes on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(BROKEN_PIPE_STATUS)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except VizinhoError as error:
        sys.exit(f"vizinho: {printable(error.detail)}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"vizinho: {printable(place)}{error.strerror or error}.")


def _serve(**flags: Any) -> None:
    from vizinho.heap import share_one_heap
    from vizinho.settings import load_settings

    settings = load_settings(**flags)
    share_one_heap()
    # Imported last, so that a mistake in the settings is told without the wait.
    # Collecting while the libraries load frees nothing. The server turns it on again.
    gc.disable()
    from vizinho import server

    server.serve(settings)


def _copy(source: str, target: str) -> None:
    from vizinho.storage import copy_datasets

    for name in copy_datasets(source, target):
        print(f"Copied {name}")


def _run_remote(command: str, flags: dict[str, Any]) -> None:
    # Most of a command's time is imports, whose objects the collector would walk to no purpose.
    gc.disable()
    from vizinho.cli import remote

    gc.freeze()
    gc.enable()
    # Unwinding, where SIGTERM would just stop, removes a file that is half written.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    remote.run(command, **flags)
    sys.stdout.flush()
