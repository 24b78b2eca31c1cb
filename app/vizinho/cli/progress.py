"""A progress bar on standard error, for a person who is kept waiting."""

import os
import sys
import threading
import time
from typing import Self

from vizinho.cli.terminal import printable
from vizinho.models.learning import Progress

# Quicker work shows no bar.
DELAY_SECONDS = 0.3
REDRAW_SECONDS = 0.1
WIDTH = 20


class ProgressBar:
    """Shows a share done, where it is known, and the time so far."""

    def __init__(self, stage: str) -> None:
        self._state: tuple[str, float | None] = stage, None
        self._done = threading.Event()
        self._drawing = threading.Thread(target=self._draw, daemon=True)

    def show(self, stage: str, fraction: float | None = None) -> None:
        self._state = stage, fraction

    def working(self, step: Progress) -> None:
        self.show(step.stage, step.fraction)

    def sending(self, sent: int, size: int) -> None:
        if sent < size:
            self.show(f"Sending {size / 1e6:,.1f} MB", sent / size)
        else:
            self.show("Sent; the server is at work")

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            self._drawing.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._done.set()
        if self._drawing.is_alive():
            self._drawing.join()

    def _draw(self) -> None:
        started, line = time.monotonic(), ""
        while not self._done.wait(REDRAW_SECONDS if line else DELAY_SECONDS):
            stage, share = self._state
            bar = "" if share is None else f" [{'#' * int(share * WIDTH):{WIDTH}}] {share:.0%}"
            text = f"{printable(stage)}{bar} {time.monotonic() - started:.0f} s"
            # A line that wrapped could not be drawn over.
            columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            line = text.ljust(len(line))[: columns - 1]
            print(f"\r{line}", end="", file=sys.stderr, flush=True)
        if line:
            print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)
