"""Names for the NumPy arrays that pass between layers."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]

# Whole-number targets as they are, text and true/false ones as codes, the rest as floats.
Targets = Ints | Floats
