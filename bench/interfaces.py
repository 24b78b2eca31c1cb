"""One prediction and a large batch through each way in, beside raw HTTP.

    python -m bench.interfaces

Each way starts from a NumPy array (the command line: from its words, or a saved file) and ends
with the predictions. The ways take turns, and every answer is checked against raw HTTP's.
"""

import argparse
import http.client
import io
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import httpx
import numpy as np
import orjson
import polars as pl
import tritonclient.http as triton

from bench.servers import vizinho
from vizinho import Client

# Few rows are stored, so that the search does not hide what each way in costs.
STORED_ROWS, WIDTH, K = 1_000, 16, 10
COMMAND = [sys.executable, "-m", "vizinho"]
SCORING = "/datasets/data/predict?answer=predictions"
BATCH_ROWS = (1, 10, 100, 1_000, 10_000)

Way = Callable[[np.ndarray], list[int]]


def as_json(queries: np.ndarray) -> bytes:
    request = {"dataset": "data", "instances": queries, "probabilities": False}
    return orjson.dumps(request, option=orjson.OPT_SERIALIZE_NUMPY)


def over_http(connection: http.client.HTTPConnection, http_client: httpx.Client) -> dict[str, Way]:
    def post(path: str, body: bytes) -> bytes:
        connection.request("POST", path, body)
        return connection.getresponse().read()

    def raw_json(queries: np.ndarray) -> list[int]:
        return orjson.loads(post("/predict", as_json(queries)))["predictions"]

    def raw_npy(queries: np.ndarray) -> list[int]:
        np.save(file := io.BytesIO(), queries)
        return np.load(io.BytesIO(post(SCORING, file.getvalue()))).tolist()

    def raw_arrow(queries: np.ndarray) -> list[int]:
        body = pl.Series("features", queries).to_frame().write_ipc_stream(None).getvalue()
        return pl.read_ipc_stream(post(SCORING, body)).to_series().to_list()

    def bare_httpx(queries: np.ndarray) -> list[int]:
        return http_client.post("/predict", content=as_json(queries)).json()["predictions"]

    return {
        "raw HTTP, JSON": raw_json,
        "raw HTTP, .npy": raw_npy,
        "raw HTTP, Arrow": raw_arrow,
        "httpx, JSON": bare_httpx,
    }


def batch_sizes(connection: http.client.HTTPConnection, batch: np.ndarray) -> Iterator[str]:
    """Yield a table of round trips alone, for bodies that were made beforehand."""

    def post(path: str, body: bytes) -> None:
        connection.request("POST", path, body)
        response = connection.getresponse()
        assert response.read() and response.status == 200

    yield (
        "| rows | JSON, ms | `.npy`, ms | Arrow stream, ms | Arrow file, ms |\n" + "|--:" * 5 + "|"
    )
    for rows in BATCH_ROWS:
        np.save(npy := io.BytesIO(), queries := batch[:rows])
        frame = pl.DataFrame({"features": queries})
        files = npy, frame.write_ipc_stream(None), frame.write_ipc(None)
        requests = [
            ("/predict", as_json(queries)),
            *((SCORING, f.getvalue()) for f in files),
        ]
        repeats = range(max(3, min(100, 10_000 // rows)))
        turns = [
            [[milliseconds(post, *one)[0] for _ in repeats] for one in requests] for _ in range(5)
        ]
        yield f"| {rows:,} | " + " | ".join(f"{ms:.2f}" for ms in np.median(turns, (0, 2))) + " |"


def through_clients(client: Client, v2: triton.InferenceServerClient) -> dict[str, Way]:
    def python(queries: np.ndarray) -> list[int]:
        return client.predict("data", queries, probabilities=False).predictions

    def infer(queries: np.ndarray) -> list[int]:
        tensor = triton.InferInput("features", list(queries.shape), "FP64")
        inputs = [tensor.set_data_from_numpy(queries)]
        result = v2.infer("data", inputs, parameters={"probabilities": False})
        return result.as_numpy("prediction").tolist()

    return {"Python client": python, "V2, tritonclient": infer}


def command_line(url: str, saved: Path) -> Way:
    def predict(queries: np.ndarray) -> list[int]:
        instances = orjson.dumps(queries.tolist()).decode() if len(queries) == 1 else saved
        words = ["predict", "data", instances, "--no-probabilities", "--json", "--url", url]
        return orjson.loads(subprocess.check_output([*COMMAND, *words]))["predictions"]

    return predict


def milliseconds(job: Callable[..., object], *arguments: object) -> tuple[float, object]:
    start = time.perf_counter()
    result = job(*arguments)
    return (time.perf_counter() - start) * 1000, result


def medians(ways: dict[str, Way], requests: list[np.ndarray], truth: Way) -> dict[str, float]:
    times = {name: [] for name in ways}
    for queries in requests:
        expected = truth(queries)
        for name, way in ways.items():
            taken, predictions = milliseconds(way, queries)
            assert predictions == expected, f"{name} gave another answer"
            times[name].append(taken)
    return {name: statistics.median(taken) for name, taken in times.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000, help="the size of the batch")
    parser.add_argument("--repeats", type=int, default=5)
    flags = parser.parse_args()
    random = np.random.default_rng(0)
    centres = random.normal(size=(10, WIDTH))
    labels = random.integers(10, size=STORED_ROWS + flags.rows)
    points = centres[labels] + random.normal(size=(len(labels), WIDTH))
    stored, batch = np.split(points, [STORED_ROWS])
    singles = list(batch[: 100 * flags.repeats, None])
    with (
        vizinho() as url,
        tempfile.TemporaryDirectory() as folder,
        Client(url) as client,
        httpx.Client(base_url=url, timeout=None) as http_client,
        closing(http.client.HTTPConnection(url.removeprefix("http://"))) as connection,
        triton.InferenceServerClient(url.removeprefix("http://"), network_timeout=600) as v2,
    ):
        client.upload("data", stored, labels[:STORED_ROWS], task="classification", k=K)
        np.save(saved := Path(folder, "batch.npy"), batch)
        ways = over_http(connection, http_client) | through_clients(client, v2)
        cli, raw = {"command line": command_line(url, saved)}, ways["raw HTTP, JSON"]
        one = medians(ways, singles, raw) | medians(cli, singles[: flags.repeats], raw)
        expected = raw(batch)
        many = medians(ways | cli, [batch] * flags.repeats, lambda _: expected)
        sizes = list(batch_sizes(connection, batch))
    print(f"{STORED_ROWS:,} stored rows × {WIDTH}, k={K}; medians\n")
    print(f"| way in | one prediction, ms | {flags.rows:,} rows, ms |\n|---|---:|---:|")
    for name in many:
        print(f"| {name} | {one[name]:,.2f} | {many[name]:,.0f} |")
    print("", *sizes, sep="\n")
    helps = [milliseconds(subprocess.check_output, [*COMMAND, "--help"])[0] for _ in range(5)]
    print(f"\n`vizinho --help`: {statistics.median(helps):.0f} ms")


if __name__ == "__main__":
    main()
