"""Texts a second through the server, beside the bare model on ONNX Runtime with as many threads.

python -m bench.embed TABLE.csv COLUMN TARGET [--save VECTORS.npy]
"""

import argparse
import io
import tempfile
from collections.abc import Callable
from pathlib import Path
from time import perf_counter

import numpy as np
import polars as pl
import psutil

from bench.servers import Server
from vizinho import Client
from vizinho.embedding import Embedder
from vizinho.settings import Settings

MODEL = Settings.model_fields["embedding_model"].default
# Sentence Transformers' way: sorted by length, and padded in batches of this many.
BATCH = 32


def bare_model(threads: int) -> Callable[[list[str]], np.ndarray]:
    Embedder(MODEL, threads).model()  # Fetches it, and switches the libraries' telemetry off.
    from onnxruntime import InferenceSession, SessionOptions
    from tokenizers import Padding, Tokenizer

    from vizinho.embedding.model_folder import ModelFolder

    folder, options = ModelFolder(MODEL), SessionOptions()
    options.intra_op_num_threads = threads
    session = InferenceSession(folder.weights, options)
    tokenizer = Tokenizer.from_file(str(folder.tokenizer)).compile()

    def embed(texts: list[str]) -> np.ndarray:
        order = np.argsort([len(one.ids) for one in tokenizer.encode_batch(texts, padding=None)])
        pooled = []
        for rows in np.split(order, range(BATCH, len(order), BATCH)):
            encoded = tokenizer.encode_batch([texts[row] for row in rows], padding=Padding())
            ids = np.array([one.ids for one in encoded])
            mask = np.array([one.attention_mask for one in encoded])
            inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0}
            states = session.run(None, inputs)[0]
            pooled.append(states.mean(axis=1, where=mask[:, :, None] > 0))
        return np.vstack(pooled)[np.argsort(order)]

    return embed


def seconds(work: Callable[[], object], process: psutil.Process) -> tuple[float, float]:
    """Return the time on the clock, and the process's CPU time."""
    started, used = perf_counter(), sum(process.cpu_times()[:2])
    work()
    return perf_counter() - started, sum(process.cpu_times()[:2]) - used


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("column")
    parser.add_argument("target")
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--threads", type=int, default=pl.thread_pool_size())
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--save", type=Path, help="every row's vector, for bench.grid --embeddings")
    given = parser.parse_args()
    table = pl.read_csv(given.table, columns=[given.column, given.target])
    embed = bare_model(given.threads)
    if given.save:
        np.save(given.save, embed(table[given.column].to_list()))
    # The server embeds a repeated text only once, which would flatter it.
    rows = table.unique(given.column, maintain_order=True).head(given.rows)
    texts, file = rows[given.column].to_list(), rows.write_csv().encode()
    options = {"target": given.target, "embed": [given.column]}
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder), threads=given.threads) as server,
        Client(server.url) as client,
    ):
        client.upload("texts", rows.head(100), **options)
        served = psutil.Process(server.process.pid)
        ways = {
            "bare model": (lambda: embed(texts), psutil.Process()),
            "upload": (lambda: client.upload("texts", file, **options), served),
            "scored file": (lambda: client.score_file("texts", file, io.BytesIO()), served),
        }
        rounds = [[seconds(*way) for way in ways.values()] for _ in range(given.rounds)]
    rates = len(texts) / np.min(rounds, axis=0)
    print(f"{len(texts):,} texts, {given.threads} threads, the best of {given.rounds}\n")
    print("| way | texts a second | texts a CPU-second |\n|---|--:|--:|")
    for way, own in zip(ways, rates, strict=True):
        cells = (
            f"{rate:,.0f} ({rate / bare:.0%})" for rate, bare in zip(own, rates[0], strict=True)
        )
        print(f"| {way} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
