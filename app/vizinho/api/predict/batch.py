"""Several requests' searches as one, which costs far less for each."""

from collections.abc import Hashable, Sequence
from itertools import accumulate, pairwise

import numpy as np

from vizinho.catalog.cluster.cluster import Cluster
from vizinho.catalog.memory.shard import Shard
from vizinho.catalog.neighbours import Neighbours, SearchRequest

BatchKey = tuple[Shard | Cluster, Hashable]


def batch_key(shards: Shard | Cluster, request: SearchRequest) -> BatchKey:
    """Requests can share a search if they have the same rows, filter and need of offsets."""
    return shards, (request.filter, request.offsets and request.k)


def search_together(key: BatchKey, requests: Sequence[SearchRequest]) -> list[Neighbours]:
    """Each request may get more rows and columns than it asked for."""
    vectors = [request.vectors for request in requests]
    together = requests[0]._replace(
        vectors=np.concatenate(vectors),
        k=max(request.k for request in requests),
        columns=tuple({column for request in requests for column in request.columns}),
        own={
            name: [cell for one in requests for cell in one.own[name]] for name in requests[0].own
        },
    )
    found = key[0].search(together)
    bounds = pairwise(accumulate(map(len, vectors), initial=0))
    return [found.select(slice(start, stop)) for start, stop in bounds]
