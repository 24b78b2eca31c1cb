"""The names and limits that every layer shares."""

from typing import Literal

Task = Literal["classification", "regression"]
DatasetTask = Literal["classification", "regression", "none"]
Kind = Literal["number", "category", "date", "text", "vector", "ignored"]
Scaling = Literal["standard", "minmax", "robust", "none"]
MetricName = Literal["euclidean", "manhattan", "chebyshev", "minkowski", "cosine", "haversine"]
Weighting = Literal[
    "uniform", "distance", "distance_squared", "triangular", "epanechnikov", "gaussian",
    "exponential", "kriging",
]  # fmt: skip
Aggregator = Literal["mean", "median", "linear"]
Comparison = Literal["eq", "ne", "lt", "lte", "gt", "gte"]
Split = Literal["rows", "group", "time"]
IdMeaning = Literal["row", "column"]

# Squared distances between larger numbers would overflow a float64.
MAX_NUMBER = 1e100
# From here on, a float64 cannot hold every whole number.
EXACT_UP_TO = 2**53

Label = bool | int | float | str
RowId = int | str
