"""Price every sale from earlier sales in its own postcode, beside pandas around scikit-learn.

    python -m bench.comparables kc_house.csv

The file is King County's house sales. Both sides give five comparables with their dates and areas.
For ten times the rows, each sale is repeated with noise, so postcodes hold ten times as many too.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import httpx
import numpy as np
import orjson
import pandas as pd
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from bench.servers import vizinho

K = 5
FEATURES = ["bedrooms", "bathrooms", "sqft_living", "sqft_lot", "grade", "yr_built", "lat", "long"]
SHOWN = ["date", "sqft_living"]
MATCH = {"zipcode": "eq", "date": "lt"}


def with_noise(sales: pd.DataFrame, copies: int) -> pd.DataFrame:
    """The noise also leaves no ties, so that both sides must give the same answer."""
    more = pd.concat([sales] * copies, ignore_index=True)
    noise = np.random.default_rng(0).normal(size=(len(more), len(FEATURES)))
    more[FEATURES] += (0.05 * more[FEATURES].std().to_numpy() * noise).round(5)
    return more


def by_pandas(sales: pd.DataFrame) -> list[float]:
    """Filter and fit once for each postcode and day, not for each sale."""
    scaled = ((sales[FEATURES] - sales[FEATURES].mean()) / sales[FEATURES].std(ddof=0)).to_numpy()
    prices, comparables = np.full(len(sales), np.nan), {}
    for _, area in sales.groupby("zipcode"):
        for day, sold in area.groupby("date"):
            if len(earlier := area[area["date"] < day]):
                search = NearestNeighbors(n_neighbors=min(K, len(earlier)), algorithm="brute")
                found = search.fit(scaled[earlier.index]).kneighbors(scaled[sold.index])[1]
                prices[sold.index] = earlier["price"].to_numpy()[found].mean(axis=1)
                comparables[sold.index[0]] = [earlier[name].to_numpy()[found] for name in SHOWN]
    return prices.tolist()


def ways_in(http: httpx.Client, sales: pd.DataFrame) -> dict[str, Callable[[], httpx.Response]]:
    """Upload the sales, and return each request with its body made."""
    content, path = sales.to_csv(index=False).encode(), "/datasets/sales"
    options = {"target": "price", "features": FEATURES, "k": K}
    http.put(path, content=content, params=options).raise_for_status()
    request = {"dataset": "sales", "match": MATCH, "neighbors": SHOWN}
    body = orjson.dumps(request | {"instances": sales.to_dict("records")})
    query = {"match": orjson.dumps(MATCH).decode(), "neighbors": SHOWN, "answer": "json"}
    return {
        "/predict": lambda: http.post("/predict", content=body),
        "a scored file": lambda: http.post(f"{path}/predict", content=content, params=query),
    }


def predictions(ask: Callable[[], httpx.Response]) -> list[float | None]:
    return orjson.loads(ask().raise_for_status().content)["predictions"]


def timed(job: Callable[..., list], *arguments: object) -> tuple[float, np.ndarray]:
    start = time.perf_counter()
    prices = job(*arguments)
    return time.perf_counter() - start, np.array(prices, float)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    flags = parser.parse_args()
    original = pd.read_csv(flags.file)[["zipcode", "date", *FEATURES, "price"]].dropna()
    print("| sales | way | seconds | pandas ÷ ours |\n|--:|---|--:|--:|")
    with (
        vizinho(max_request_memory=2**32, max_predict_bytes=2**28) as url,
        httpx.Client(base_url=url, timeout=None) as http,
    ):
        for copies in (1, 10):
            sales = with_noise(original, copies)
            # Such small searches are slower when scikit-learn spreads them over threads.
            with threadpool_limits(1):
                peer, expected = timed(by_pandas, sales)
            print(f"| {len(sales):,} | pandas and scikit-learn | {peer:.2f} | |", flush=True)
            for name, ask in ways_in(http, sales).items():
                runs = [timed(predictions, ask) for _ in range(flags.repeats)]
                np.testing.assert_allclose(runs[0][1], expected)
                ours = np.median([seconds for seconds, _ in runs])
                print(f"| {len(sales):,} | {name} | {ours:.2f} | {peer / ours:.0f}× |", flush=True)


if __name__ == "__main__":
    main()
