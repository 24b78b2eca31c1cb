"""What a one-row append costs: by what it brings, and during another dataset's upload.

python -m bench.writes
"""

import statistics
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import polars as pl

from bench.ingest import Table, seconds
from bench.servers import vizinho

APPENDS, WIDTH, WORDS = 100, 8, 2_000
APPENDS_AFTER, PAUSE_SECONDS = 5, 0.05
# Rows, and how many towns they are in; with no towns, each row has a text.
SHAPES = [(9_000, 20), (9_000, 3_000), (9_000, 0), (200_000, 20), (200_000, 50_000), (20_000, 0)]
UPLOADS = [((1_000_000, 16), {}), ((20_000, 16), {"tune": "true"})]

Row = dict[str, Any]


def table(rows: int, towns: int | None) -> pl.DataFrame:
    random = np.random.default_rng(0)
    frame = pl.DataFrame(random.normal(size=(rows, WIDTH)).round(4))
    frame = frame.with_columns(target=random.integers(3, size=rows))
    if towns:
        return frame.with_columns(
            town=pl.Series(f"t{n}" for n in random.integers(towns, size=rows))
        )
    if towns is None:
        return frame
    words = ["".join(word) for word in random.choice(list("aeioubcdlmnprst"), (WORDS, 6))]
    return frame.with_columns(note=pl.Series(map(" ".join, random.choice(words, (rows, 12)))))


def upload(http: httpx.Client, name: str, rows: pl.DataFrame) -> None:
    options = {"target": "target"} | {
        option: column
        for option, column in (("text", "note"), ("categorical", "town"))
        if column in rows
    }
    http.put(f"/datasets/{name}", params=options, content=rows.write_csv()).raise_for_status()


def append(http: httpx.Client, name: str, row: Row) -> None:
    http.post(f"/datasets/{name}/rows", json=[row]).raise_for_status()


def by_content(http: httpx.Client) -> Iterator[str]:
    """Each append takes turns with an ordinary one: to the same rows with only their numbers."""
    yield "| rows | the append brings | median, ms | mean, ms | ordinary, ms | ratio |"
    yield "|--:|---|--:|--:|--:|--:|"
    for rows, towns in SHAPES:
        frames = {"ordinary": table(rows, None), "special": table(rows, towns)}
        for name, frame in frames.items():
            upload(http, name, frame)
        ordinary, special = [], []
        for at in range(APPENDS):
            ordinary.append(
                seconds(append, http, "ordinary", frames["ordinary"].row(at, named=True))
            )
            row = frames["special"].row(at, named=True) | ({"town": f"new{at}"} if towns else {})
            special.append(seconds(append, http, "special", row))
        usual, median = statistics.median(ordinary), statistics.median(special)
        what = f"a new category, beside {towns:,}" if towns else "a text"
        figures = (f"{1000 * one:.1f}" for one in (median, statistics.mean(special), usual))
        yield f"| {rows:,} | {what} | {' | '.join(figures)} | {median / usual:.1f}× |"


def during_uploads(http: httpx.Client) -> Iterator[str]:
    yield "| the other dataset's upload | takes, s | appends meanwhile | median, ms | slowest, ms |"
    yield "|---|--:|--:|--:|--:|"
    upload(http, "ordinary", rows := table(200_000, None))

    def put(body: bytes, name: str, options: dict[str, str]) -> None:
        query = {"target": "target", **options}
        http.put(f"/datasets/{name}", params=query, content=body).raise_for_status()

    for number, (shape, options) in enumerate(UPLOADS):
        with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as pool:
            other = Table(*shape, Path(folder))
            body, waits, later = other.as_csv().read_bytes(), [], 0
            uploading = pool.submit(seconds, put, body, f"other{number}", options)
            # SQLite copies its log into the database after the answer, which appends wait for.
            while (later := later + uploading.done()) < APPENDS_AFTER:
                row = rows.row(len(waits), named=True)
                waits.append(1000 * seconds(append, http, "ordinary", row))
                time.sleep(PAUSE_SECONDS)
        what = ", ".join([other.name, *(f"`{name}={value}`" for name, value in options.items())])
        figures = f"{len(waits):,} | {statistics.median(waits):.1f} | {max(waits):.0f}"
        yield f"| {what} | {uploading.result():.1f} | {figures} |"


def main() -> None:
    with vizinho() as url, httpx.Client(base_url=url, timeout=300) as http:
        for part in by_content, during_uploads:
            print()
            for line in part(http):
                print(line, flush=True)


if __name__ == "__main__":
    main()
