import numpy as np

from tests.search import shapes
from vizinho.search.quantized.pca import Projection


def test_wide_rows_are_projected_only_if_a_few_axes_tell_them_apart():
    rng = np.random.default_rng(0)
    decaying = Projection.cheapest(shapes.decaying(rng, 2000, 200).astype(np.float32))
    assert 0 < decaying.stops[0] <= decaying.stops[-1] == len(decaying.axes) < 100
    assert len(Projection.cheapest(shapes.normal(rng, 4000, 800).astype(np.float32)).axes) == 0
