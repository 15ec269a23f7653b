"""How far predicted boundaries lie from graded ones."""

import numpy as np

from octviewer.core.arrays import Floats
from octviewer.core.boundaries import Boundaries

MISSED_PX = 10.0
"""The error counted for a graded point that the prediction leaves empty."""


def boundary_errors(predicted: Boundaries, graded: Boundaries) -> dict[str, Floats]:
    """For each boundary that both have, the absolute distance in pixels at every graded point."""
    return {
        name: np.nan_to_num(np.abs(predicted[name] - graded[name])[np.isfinite(graded[name])], nan=MISSED_PX)
        for name in graded.names
        if name in predicted and np.isfinite(graded[name]).any()
    }
