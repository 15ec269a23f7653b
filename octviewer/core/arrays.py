"""Names for the kinds of array. Shapes are given where the arrays are used."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Pixels: TypeAlias = NDArray[Any]
"""Grey values of any real type: (depth, A-scan) or (B-scan, depth, A-scan)."""

Rows: TypeAlias = NDArray[np.floating[Any]]
"""Positions in depth: 0-based, pixel centres at whole numbers, NaN for unknown."""

Floats: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.integer[Any]]
Mask: TypeAlias = NDArray[np.bool_]
