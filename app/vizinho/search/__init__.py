"""Vectors in, exact neighbours out. The only code that imports FAISS."""

from vizinho.search.index import Index
from vizinho.search.metric import Metric, first_unmeasurable
from vizinho.search.sparse import split_keys

__all__ = ["Index", "Metric", "first_unmeasurable", "split_keys"]
