"""What a scikit-learn user would fit instead."""

import time

import numpy as np
import pandas as pd
import polars as pl
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

from bench.real_tables import Table

WEIGHTS = ["uniform", "distance"]


def features(table: Table) -> pd.DataFrame:
    numbers = pl.col(table.columns("number", "date")).to_physical().cast(pl.Float64)
    categories = pl.col(table.columns("category")).fill_null("")
    frame = pd.DataFrame(table.rows.select(numbers, categories).to_dict(as_series=False))
    return frame.astype(dict.fromkeys(table.columns("category"), "category"))


def boosting(train: Table, test: Table) -> np.ndarray:
    model = HistGradientBoostingClassifier if train.classify else HistGradientBoostingRegressor
    # Its threads spin for minutes when a core is busy.
    with threadpool_limits(1):
        return model(random_state=0).fit(features(train), train.truth).predict(features(test))


def grid_search(table: Table, k_max: int) -> float:
    """Return the seconds that five folds take on every core, with the rows encoded beforehand."""
    encoder = make_column_transformer(
        (
            make_pipeline(SimpleImputer(strategy="median"), StandardScaler()),
            table.columns("number", "date"),
        ),
        (OneHotEncoder(sparse_output=False), table.columns("category")),
    )
    encoded = encoder.fit_transform(features(table))
    targets = np.unique(table.truth, return_inverse=True)[1] if table.classify else table.truth
    search = GridSearchCV(
        KNeighborsClassifier() if table.classify else KNeighborsRegressor(),
        {"n_neighbors": range(1, k_max + 1), "weights": WEIGHTS},
        cv=KFold(5, shuffle=True, random_state=0),
        n_jobs=-1,
        refit=False,
    )
    start = time.perf_counter()
    search.fit(encoded, targets)
    return time.perf_counter() - start
