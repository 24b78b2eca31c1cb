"""What a user could put together: FastAPI around FAISS flat, or around scikit-learn.

It is written to be quick: async handlers, pydantic models, no access log and a vectorised vote.
"""

import argparse
import os
import pickle
from functools import cache
from pathlib import Path

import numpy as np
import uvicorn
from fastapi import FastAPI
from pydantic import BaseModel

from bench.workloads import Workload

NUGGET = 0.05


class Options(BaseModel):
    k: int
    probabilities: bool
    neighbors: bool = False
    weights: str = "uniform"
    aggregator: str = "mean"
    where: dict[str, dict[str, int]] | None = None


class Vectors(Options):
    instances: list[list[float]]


class Records(Options):
    instances: list[dict[str, float | str]]


class Response(BaseModel):
    predictions: list[int] | list[float] | list[str]
    probabilities: list[dict[str, float]] | None = None
    neighbors: list[list[dict[str, int | float]]] | None = None


def faiss_search(vectors: np.ndarray, targets: np.ndarray, workload: Workload):
    import faiss

    metric = workload.metric

    def placed(points: np.ndarray) -> np.ndarray:
        if metric == "haversine":
            lat, lon = np.radians(points).T
            points = np.stack(
                [np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)], 1
            )
        elif metric == "cosine":
            points = points / np.linalg.norm(points, axis=1, keepdims=True)
        return points.astype(np.float32)

    stored = placed(vectors)
    width = stored.shape[1]
    is_l1 = metric == "manhattan"
    index = faiss.IndexFlat(width, faiss.METRIC_L1) if is_l1 else faiss.IndexFlatL2(width)
    index.add(stored)

    @cache
    def shops_below(limit: int) -> faiss.SearchParameters:
        bitmap = np.packbits(workload.shops < limit, bitorder="little")
        return faiss.SearchParameters(sel=faiss.IDSelectorBitmap(bitmap))

    def search(queries: np.ndarray, request: Options):
        selector = request.where and shops_below(request.where["shop"]["lt"])
        return index.search(placed(queries), request.k, params=selector)

    return search


def sklearn_search(vectors: np.ndarray, targets: np.ndarray, workload: Workload):
    from sklearn.neighbors import KNeighborsClassifier

    placed = np.radians if workload.metric == "haversine" else np.asarray
    model = KNeighborsClassifier(metric=workload.metric).fit(placed(vectors), targets)
    # `predict` is slower than this with the vote below.
    return lambda queries, request: model.kneighbors(placed(queries), request.k)


def record_encoder(table):
    """Standard scaling and one-hot by hand: a scikit-learn pipeline adds milliseconds."""
    numbers = [column.name for column in table if column.dtype.is_numeric()]
    centre = np.array([table[name].mean() for name in numbers])
    scale = np.array([table[name].std(ddof=0) for name in numbers])
    words = [name for name in table.columns if name not in numbers]
    pairs = [(name, value) for name in words for value in table[name].unique()]
    places = {pair: place for place, pair in enumerate(pairs, len(numbers))}

    def encode(records: list[dict]) -> np.ndarray:
        vectors = np.zeros((len(records), len(numbers) + len(places) + 1))
        if numbers:
            values = np.array([[record[name] for name in numbers] for record in records])
            vectors[:, : len(numbers)] = (values - centre) / scale
        if words:
            hot = [[places.get((name, record[name]), -1) for name in words] for record in records]
            vectors[np.arange(len(records))[:, None], hot] = 1
        return vectors[:, :-1]

    return encode


def tuned_encoder(stored: str):
    """vizinho's own map, so that both sides search the same coordinates."""
    from vizinho.catalog.model import FittedModel

    model = FittedModel.model_validate_json(stored)
    return lambda records: model.project(model.encoder.encode_instances(records)[0])


def create_app() -> FastAPI:
    workload: Workload = pickle.loads(Path(os.environ["PEER_WORKLOAD"]).read_bytes())
    named = not isinstance(workload.features, np.ndarray)
    encode = record_encoder(workload.features) if named else np.array
    encode = tuned_encoder(workload.model) if workload.model else encode
    vectors = encode(workload.features.to_dicts()) if named else workload.features
    targets, is_regression = workload.targets, workload.task == "regression"
    classes, codes = np.unique(targets * 0 if is_regression else targets, return_inverse=True)
    engine = {"faiss": faiss_search, "sklearn": sklearn_search}[os.environ["PEER_ENGINE"]]
    search = engine(vectors, codes, workload)
    app = FastAPI()

    @app.get("/health")
    async def health() -> str:
        return "ok"

    @app.post("/predict", response_model_exclude_none=True)
    async def predict(request: Records if named else Vectors) -> Response:
        distances, rows = search(encode(request.instances), request)
        if request.weights == "kriging":
            return Response(predictions=krige(distances, vectors[rows], targets[rows]).tolist())
        if is_regression:
            return Response(predictions=average(request, distances, targets[rows]).tolist())
        cells = codes[rows] + len(classes) * np.arange(len(rows))[:, None]
        votes = np.bincount(cells.ravel(), minlength=len(rows) * len(classes)).reshape(
            len(rows), -1
        )
        response = Response(predictions=classes[votes.argmax(1)].tolist())
        if request.probabilities:
            names, shares = [str(label) for label in classes], (votes / request.k).tolist()
            response.probabilities = [
                {n: s for n, s in zip(names, row, strict=True) if s} for row in shares
            ]
        if request.neighbors:
            response.neighbors = [
                [
                    {"id": i, "distance": d, "weight": 1 / request.k, "target": t}
                    for i, d, t in zip(*row, strict=True)
                ]
                for row in zip(
                    rows.tolist(), distances.tolist(), targets[rows].tolist(), strict=True
                )
            ]
        return response

    return app


def average(request: Options, distances: np.ndarray, values: np.ndarray) -> np.ndarray:
    if request.aggregator == "mean":
        return values.mean(1)
    order = values.argsort(1)
    running = np.take_along_axis(1 / (distances + 1e-12), order, 1).cumsum(1)
    middle = (running > running[:, -1:] / 2).argmax(1)
    return np.take_along_axis(values, order, 1)[np.arange(len(values)), middle]


def krige(distances: np.ndarray, neighbours: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Ordinary kriging under a Matérn 3/2 kernel, with vizinho's defaults, for a whole batch."""
    products = neighbours @ neighbours.transpose(0, 2, 1)
    squares = np.einsum("qii->qi", products)
    spacings = np.sqrt((squares[:, :, None] + squares[:, None] - 2 * products).clip(0))
    length = distances.mean(1, keepdims=True)
    among, toward = ((1 + u) * np.exp(-u) for u in (spacings / length[:, None], distances / length))
    sides = np.stack([toward, np.ones_like(toward)], axis=2)
    a, b = np.linalg.solve(among + NUGGET * np.eye(values.shape[1]), sides).T
    return ((a + b * (1 - a.sum(0)) / b.sum(0)).T * values).sum(1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int)
    parser.add_argument("--workers", type=int)
    uvicorn.run(
        "bench.peers:create_app", factory=True, access_log=False, **vars(parser.parse_args())
    )
