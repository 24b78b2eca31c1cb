"""The repeatable samples from which finders are chosen and fitted."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_INVERSE_GOLDEN_RATIO = (5**0.5 - 1) / 2


def sample_rows(rows: NDArray[Any], count: int) -> NDArray[Any]:
    """Take a row from each of `count` equal strata, at offsets in step with no period."""
    if len(rows) <= count:
        return rows
    offsets = np.arange(count) * _INVERSE_GOLDEN_RATIO % 1
    return rows[((np.arange(count) + offsets) * (len(rows) / count)).astype(np.int64)]
