"""Vectors in, exact neighbours out. The only code that imports FAISS."""

from vizinho.search.conditions import Conditions, RowKeys
from vizinho.search.index import Index
from vizinho.search.metric import Metric, first_unmeasurable
from vizinho.search.sparse import split_keys

__all__ = ["Conditions", "Index", "Metric", "RowKeys", "first_unmeasurable", "split_keys"]
