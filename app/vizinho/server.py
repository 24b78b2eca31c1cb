"""Runs the application under uvicorn."""

import gc
import os
import socket
import sys
from functools import partial

import uvicorn
from starlette.types import ASGIApp
from uvicorn.supervisors import Multiprocess

from vizinho.api import create_app
from vizinho.api.predict.shortcut import ShortcutProtocol
from vizinho.api.telemetry import logs
from vizinho.api.telemetry.worker_stats import shared_folder
from vizinho.settings import Settings
from vizinho.storage import Store


class _GreetingServer(uvicorn.Server):
    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        _greet(self.servers[0].sockets[0])


def _greet(listening: socket.socket) -> None:
    host, port, *_ = listening.getsockname()
    if host in ("127.0.0.1", "::1", "0.0.0.0", "::"):
        host = "localhost"
    address = f"[{host}]" if ":" in host else host
    print(f"Open http://{address}:{port}/ in a browser. Ctrl-C stops vizinho.", file=sys.stderr)


def serve(settings: Settings) -> None:
    """Serve until SIGTERM or Ctrl-C, then let the requests in flight finish."""
    # Or Ray, if it is used, logs every SIGTERM as a crash.
    os.environ.setdefault("RAY_DISABLE_FAILURE_SIGNAL_HANDLER", "1")
    config = uvicorn.Config(
        partial(_worker_app, settings),
        factory=True,
        host=settings.host,
        port=settings.port,
        workers=settings.workers,
        log_config=logs.CONFIG,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        http=ShortcutProtocol,
        ws="none",
        # Longer than a load balancer's idle timeout, so that it never reuses a closing connection.
        timeout_keep_alive=75,
        timeout_worker_healthcheck=60,
    )
    # A store that cannot be opened is one clear error here, not a traceback from each worker.
    Store(settings.store_url).close()
    if settings.workers == 1:
        (_GreetingServer if settings.greeting else uvicorn.Server)(config).run()
    else:
        # `uvicorn.run` would want an import string, which cannot carry the settings.
        gc.enable()
        with shared_folder() as stats_folder:
            config.app = partial(_worker_app, settings, stats_folder)
            listening = config.bind_socket()
            if settings.greeting:
                _greet(listening)
            Multiprocess(config, sockets=[listening]).run()
        Store(settings.store_url).close(erase=True)


def _worker_app(settings: Settings, stats_folder: str | None = None) -> ASGIApp:
    app = create_app(settings, stats_folder)
    # Otherwise each full collection walks the libraries' objects, and stalls a request.
    gc.freeze()
    gc.enable()
    return app
