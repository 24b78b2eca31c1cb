"""Several requests' searches as one, which costs far less for each."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np

from vizinho.catalog import Snapshot
from vizinho.catalog.neighbours import Neighbours, SearchRequest


def search_together(snapshot: Snapshot, requests: Sequence[SearchRequest]) -> list[Neighbours]:
    """Answer unfiltered requests. Each may get more rows and columns than it asked for."""
    vectors = [request.vectors for request in requests]
    columns = {key for request in requests for key in request.columns}
    k = max(request.k for request in requests)
    found = snapshot.shards.search(SearchRequest(np.concatenate(vectors), k, tuple(columns)))
    bounds = pairwise(accumulate(map(len, vectors), initial=0))
    return [found.select(slice(start, stop)) for start, stop in bounds]
