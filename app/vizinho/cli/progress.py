"""A progress bar on standard error, for a person who is kept waiting."""

import sys
import threading
from typing import Self

from vizinho.cli.escaping import printable

# Quicker work shows no bar, and does not pay for loading one.
PATIENCE_SECONDS = 0.3
REDRAW_SECONDS = 0.1


class Bar:
    """Shows a share done, or that work goes on where no share is known."""

    def __init__(self, stage: str) -> None:
        self._state: tuple[str, float | None] = stage, None
        self._done = threading.Event()
        self._drawing = threading.Thread(target=self._draw, daemon=True)

    def show(self, stage: str, fraction: float | None = None) -> None:
        self._state = stage, fraction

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
        if self._done.wait(PATIENCE_SECONDS):
            return
        from rich import progress
        from rich.console import Console

        with progress.Progress(
            progress.TextColumn("{task.description}", markup=False),
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
            console=Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        ) as bar:
            bar.add_task("")
            (task,) = bar.tasks
            while not self._done.is_set():
                stage, fraction = self._state
                task.description, task.completed = printable(stage), fraction or 0
                task.total = None if fraction is None else 1
                bar.refresh()
                self._done.wait(REDRAW_SECONDS)
