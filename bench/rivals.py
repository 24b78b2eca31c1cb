"""What a user of scikit-learn, LightGBM or CatBoost would fit instead."""

import time
from typing import Any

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


def lightgbm(train: Table, test: Table) -> np.ndarray:
    from lightgbm import LGBMClassifier, LGBMRegressor

    model = LGBMClassifier if train.classify else LGBMRegressor
    return _fit_and_predict(model(n_jobs=1, verbose=-1), train, test)


def catboost(train: Table, test: Table) -> np.ndarray:
    from catboost import CatBoostClassifier, CatBoostRegressor

    model = CatBoostClassifier if train.classify else CatBoostRegressor
    quiet = {"thread_count": 1, "verbose": 0, "allow_writing_files": False}
    return _fit_and_predict(model(cat_features=train.columns("category"), **quiet), train, test)


def _fit_and_predict(model: Any, train: Table, test: Table) -> np.ndarray:
    """Return numbers, or a column of probabilities for each of `train.classes`."""
    if not train.classify:
        return model.fit(features(train), train.truth).predict(features(test))
    codes = np.unique(train.truth, return_inverse=True)[1]
    return model.fit(features(train), codes).predict_proba(features(test))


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
