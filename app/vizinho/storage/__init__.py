"""Versions of datasets in SQLite or PostgreSQL. What the stored bytes mean is not its concern."""

from vizinho.storage.copying import copy_datasets
from vizinho.storage.store import Store
from vizinho.storage.transactions import Chunk, Reader
from vizinho.storage.writer import Writer

__all__ = ["Chunk", "Reader", "Store", "Writer", "copy_datasets"]
