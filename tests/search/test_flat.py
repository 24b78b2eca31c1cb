"""What the flat finder relies on FAISS for."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from vizinho.search.distance import EUCLIDEAN
from vizinho.search.finder import RowRange
from vizinho.search.flat import VALUES_AT_ONCE, FaissFlat

PEAK_OF_A_BUILD = """
import re, numpy as np
from vizinho.search.finder import RowRange
from vizinho.search.flat import FaissFlat

def peak():
    return 1024 * int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])

vectors = np.ones((17 * 2**14, 64))  # Just past a size at which a growing index would double.
before = peak()
print(FaissFlat(RowRange(vectors, 0, 0, 2.0)).nbytes, peak() - before)
"""


def test_points_added_in_pieces_are_read_back_in_the_order_given():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(VALUES_AT_ONCE, 3))
    order = rng.permutation(len(vectors)).astype(np.int32)
    flat = FaissFlat(RowRange(vectors, 0, EUCLIDEAN, 2.0), order)
    assert_array_equal(flat.points, flat.downcast.apply(vectors[order]))


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_build_never_holds_a_second_copy_of_the_points():
    output = subprocess.check_output([sys.executable, "-c", PEAK_OF_A_BUILD])
    points, growth = map(int, output.split())
    assert 0.5 * points < growth < 1.3 * points
