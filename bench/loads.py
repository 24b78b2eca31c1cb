"""Ways to drive a server, each giving rows a second and the 99th percentile of latency."""

import http.client
import json
import subprocess
import time
from itertools import cycle
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import numpy as np
import psutil

BATCH_ROWS = 1000
SCRIPT = Path(__file__).with_name("load.lua")


class Speed(NamedTuple):
    rate: float
    p99: float


def singles(url: str, seconds: int, bodies: Path, connections: int, key: str | None) -> Speed:
    """Send the lines of `bodies` in turn, with wrk."""
    command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=60s", f"-s{SCRIPT}"]
    command += [url, "--", str(bodies), *([f"Bearer {key}"] if key else [])]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    measured = json.loads(output.splitlines()[-1])
    if measured["errors"]:
        raise RuntimeError(f"{url} failed some requests:\n{output}")
    return Speed(measured["rate"], measured["p99"])


def batches(url: str, seconds: int, bodies: list[bytes], key: str | None) -> Speed:
    """Send one batch at a time, two at least. The rate is from the median."""
    address = urlsplit(url)
    connection = http.client.HTTPConnection(address.netloc)
    headers = {"Content-Type": "application/json"} | (
        {"Authorization": f"Bearer {key}"} if key else {}
    )
    times: list[float] = []
    for body in cycle(bodies):
        start = time.perf_counter()
        connection.request("POST", url.partition(address.netloc)[2], body, headers)
        response = connection.getresponse()
        answer = response.read()
        times.append(time.perf_counter() - start)
        if response.status != 200:
            raise RuntimeError(f"{url} answered {response.status}: {answer[:500]!r}")
        if len(times) >= 2 and sum(times) >= seconds:
            break
    connection.close()
    return Speed(BATCH_ROWS / float(np.median(times)), float(np.percentile(times, 99)))


def settle() -> None:
    """Wait for the last server to finish the requests that its load left behind."""
    for _ in range(100):
        if psutil.cpu_percent(0.05) < 25:
            return
