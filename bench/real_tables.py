"""Real tables, typed by the service so that every contender sees the same columns."""

import io
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import httpx
import numpy as np
import polars as pl
from sklearn import datasets

TABLE_SUFFIXES = {".csv", ".tsv", ".data", ".xlsx", ".parquet", ".jsonl"}
BUNDLED = ("iris", "wine", "breast_cancer", "digits", "diabetes")
# The public tables whose target is not their last column.
TARGETS = {
    "penguins.csv": "species",
    "titanic-train.csv": "Survived",
    "breast-cancer-kaggle.csv": "diagnosis",
    "letterdata.csv": "letter",
    "mushrooms.csv": "type",
    "california-housing.csv": "median_house_value",
    "ENB2012_data.xlsx": "Y1",
    "inmet-sao-paulo-2026.CSV": "TEMPERATURA DO AR - BULBO SECO, HORARIA (°C)",
    "sms_spam.csv": "type",
}
DATASET = "/datasets/bench"


def checked(response: httpx.Response) -> httpx.Response:
    if response.is_error:
        raise RuntimeError(f"{response.request.url}: {response.text}")
    return response


class Table(NamedTuple):
    name: str
    rows: pl.DataFrame
    target: str
    task: str
    kinds: dict[str, str]
    """Of the feature columns."""

    @classmethod
    def read(
        cls, http: httpx.Client, name: str, content: bytes, target: str, ignore: Sequence[str] = ()
    ) -> "Table":
        options = {"target": target, "ignore": list(ignore)}
        found = checked(http.put(DATASET, content=content, params=options)).json()
        export = checked(http.get(f"{DATASET}/rows", params={"format": "parquet"})).content
        kinds = {c["name"]: c["kind"] for c in found["columns"] if c["kind"] != "ignored"}
        rows = pl.read_parquet(export)
        return cls(name, rows[[*kinds, found["target"]]], found["target"], found["task"], kinds)

    @property
    def classify(self) -> bool:
        return self.task == "classification"

    @property
    def truth(self) -> np.ndarray:
        return self.rows[self.target].to_numpy()

    @property
    def classes(self) -> list[Any]:
        return self.rows[self.target].unique().sort().to_list() if self.classify else []

    def columns(self, *kinds: str) -> list[str]:
        return [name for name, kind in self.kinds.items() if kind in kinds]

    def split(self, seed: int) -> tuple["Table", "Table"]:
        """Return a random three quarters to learn from, and the rest to test on."""
        rows = self.rows[np.random.default_rng(seed).permutation(self.rows.height)]
        cut = rows.height // 4
        return self._replace(rows=rows[cut:]), self._replace(rows=rows[:cut])

    def error(self, predictions: Any) -> float:
        """Return the error rate or the RMSE."""
        if self.classify:
            return float(np.mean(np.asarray(predictions) != self.truth))
        return float(np.sqrt(np.mean((np.asarray(predictions) - self.truth) ** 2)))

    def upload(self, http: httpx.Client) -> None:
        options = {"target": self.target, "task": self.task, "features": list(self.kinds)}
        options |= {"categorical": self.columns("category"), "text": self.columns("text")}
        checked(http.put(DATASET, content=as_parquet(self.rows), params=options))

    def predict(self, http: httpx.Client, **options: object) -> dict[str, Any]:
        """Ask the uploaded dataset about these rows."""
        dates = pl.col(self.columns("date")).dt.to_string("%Y-%m-%dT%H:%M:%S")
        instances = self.rows.drop(self.target).with_columns(dates).to_dicts()
        body = {"dataset": "bench", "instances": instances, **options}
        return checked(http.post("/predict", json=body)).json()


def as_parquet(rows: pl.DataFrame) -> bytes:
    file = io.BytesIO()
    rows.write_parquet(file)
    return file.getvalue()


def sources(folder: Path | None, targets: dict[str, str]) -> Iterator[tuple[str, bytes, str]]:
    """Yield the name, content and target of the folder's tables, then of scikit-learn's."""
    for path in sorted(folder.iterdir()) if folder else []:
        if path.suffix.lower() in TABLE_SUFFIXES:
            yield path.name, path.read_bytes(), (TARGETS | targets).get(path.name, "-1")
    for name in BUNDLED:
        frame = getattr(datasets, f"load_{name}")(as_frame=True).frame
        yield name, frame.to_csv(index=False).encode(), "target"
