"""Named datasets: their writes, their versions and the snapshots that answer."""

from vizinho.catalog.catalog import Catalog
from vizinho.catalog.snapshot import Snapshot

__all__ = ["Catalog", "Snapshot"]
